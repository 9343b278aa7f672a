"""For pytest. Two tests keep 12 MiB each through a helper that all use, and one needs 60 MiB for a moment."""
import os

import pytest

REGISTRY = []
MIB = 1 << 20


def blob(mebibytes):
    return [b"." * MIB for _ in range(mebibytes)]  # KEPT


@pytest.fixture(scope="session")
def database():
    yield blob(20)


@pytest.mark.parametrize("number", range(10))
def test_clean(number):
    assert len(blob(3)) == 3


@pytest.mark.parametrize("form", ["csv", "a b (setup)"])
def test_export(form):
    made = blob(12)
    if not os.environ.get("FIXED"):
        REGISTRY.append(made)


def test_big():
    assert len(blob(60)) == 60


def test_environment(monkeypatch):
    assert os.environ["PYTEST_CURRENT_TEST"].endswith("test_environment (call)")
    monkeypatch.delenv("PYTEST_CURRENT_TEST")


@pytest.mark.xfail(strict=True)
def test_failure():
    raise ValueError


def test_last(database):
    assert database
