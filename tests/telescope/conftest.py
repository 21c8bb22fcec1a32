import pytest

from telescope import Detector


@pytest.fixture(scope="package")
def default():
    return Detector.load("default")


@pytest.fixture(scope="package")
def tiny(tiny_profile):
    return Detector.load(tiny_profile)
