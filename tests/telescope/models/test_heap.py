import numpy as np
import pytest

from telescope.models import heap

MEGABYTE = 1024 * 1024


@pytest.mark.skipif(not heap.glibc(), reason="only glibc's heap is trimmed")
def test_holes_between_live_blocks_go_back_to_the_kernel():
    heap.trim()
    blocks = [np.ones(64 * 1024, np.uint8) for _ in range(6400)]
    live = blocks[::16]
    del blocks
    before = heap.resident_bytes()
    heap.trim_if_grown()
    assert before - heap.resident_bytes() > 200 * MEGABYTE
    assert all(block.all() for block in live)
