"""For pytest. Two tests keep 12 MiB each through a helper that all use, and one needs 60 MiB for a moment."""
import os

import pytest

REGISTRY = []
MIB = 1 << 20


def blob(mebibytes):
    return [bytes(MIB // 8) + b"%d" % n for n in range(8 * mebibytes)]  # KEPT


@pytest.fixture(scope="session")
def database():
    yield blob(20)


@pytest.mark.parametrize("number", range(10))
def test_clean(number):
    assert len(blob(3)) == 24


@pytest.mark.parametrize("form", ["csv", "a b (setup)"])
def test_export(form):
    made = blob(12)
    if not os.environ.get("FIXED"):
        REGISTRY.append(made)


def test_big():
    assert len(blob(60)) == 480


def test_environment(monkeypatch):
    assert os.environ["PYTEST_CURRENT_TEST"].endswith("test_environment (call)")
    monkeypatch.delenv("PYTEST_CURRENT_TEST")


@pytest.mark.xfail(strict=True)
def test_failure():
    raise ValueError


def test_last(database):
    assert database
