from contextlib import closing

import pytest

from tests.support.evidence_stream import PROFILE, WATCH, EvidenceStream
from tests.support.instance import SHORT_SESSION


@pytest.fixture
def evidence(kafka):
    with closing(EvidenceStream(kafka)) as stream:
        yield stream


@pytest.fixture
def watch(start, evidence):
    def watch(*arguments, stream=evidence, **settings):
        usual = SHORT_SESSION | {"profile": PROFILE, "kafka__transaction_timeout_ms": 10_000}
        return start(stream, command=[*WATCH, *arguments], **usual | settings)

    return watch
