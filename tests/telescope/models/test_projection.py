import pytest
import torch

from telescope import UserError
from telescope.models import projection
from telescope.models.loading import loading
from telescope.models.runtime import Runtime


@pytest.mark.parametrize("onednn", [False, True])
def test_weights_too_large_for_memory_are_said_not_to_fit(monkeypatch, onednn):
    monkeypatch.setattr(projection, "suits_onednn", lambda runtime: onednn)
    huge = torch.zeros(1, 1).expand(2**29, 2**29)  # past any address space
    with pytest.raises(UserError, match="does not fit in memory"), loading("huge"):
        projection.stacked([huge], Runtime.choose("cpu", "float32"))
