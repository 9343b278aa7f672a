"""A test suite. Every test renders a document, and the exporter remembers those that it has exported."""
import time

import pytest

EXPORTED: list[list[bytes]] = []


def render(pages: int) -> list[bytes]:
    time.sleep(0.2)
    return [b"%d" % number + bytes(50_000) for number in range(pages)]


def export(document: list[bytes]) -> int:
    EXPORTED.append(document)
    return len(document)


@pytest.mark.parametrize("pages", range(20, 100, 4))
def test_preview(pages: int) -> None:
    assert len(render(pages)) == pages


@pytest.mark.parametrize("pages", [100, 200, 400], ids=["letter", "invoice", "catalogue"])
def test_export(pages: int) -> None:
    assert export(render(pages)) == pages


def test_whole_archive() -> None:
    archive = render(1500)
    time.sleep(0.4)
    assert archive[-1].startswith(b"1499")


@pytest.mark.parametrize("pages", range(20, 100, 4))
def test_print(pages: int) -> None:
    assert render(pages)[0].startswith(b"0")
