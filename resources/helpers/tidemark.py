"""Tells a Tidemark recording about this program's memory. Copy this one file into your project.

    tidemark.size("cache", nbytes)
    tidemark.count("requests")
    tidemark.mark("reloaded")

    with tidemark.span("import"):
        ...

    @tidemark.profile
    def rebuild(): ...

The calls do nothing when no recorder listens. They never block, never raise and keep no descriptor open.
"""
import contextlib
import functools
import inspect
import itertools
import os
import socket
from typing import Any, Callable, Iterator, Optional, TypeVar, cast

_Function = TypeVar("_Function", bound=Callable[..., Any])
_tallies: dict[str, Iterator[int]] = {}


def _recorders() -> list[tuple[str, str]]:
    """Each socket to send to, with the prefix that keeps the line out of other programs' recordings."""
    launcher = os.environ.get("TIDEMARK_SOCKET")
    if launcher:
        return [(launcher, "")]
    folder = f"/tmp/tidemark-{os.geteuid()}"
    facts = os.lstat(folder)
    if facts.st_uid != os.geteuid() or facts.st_mode & 0o077:
        return []
    return [(f"{folder}/{name}", "own ") for name in os.listdir(folder)]


def _line(verb: str, text: str) -> bytes:
    return f"{verb} {text}".replace("\n", " ").encode(errors="backslashreplace")[:1000]


def _send(verb: str, text: str) -> None:
    with contextlib.suppress(OSError, AttributeError):  # The second is for systems without unix sockets.
        for path, prefix in _recorders():
            with contextlib.suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_STREAM) as sender:
                sender.setblocking(False)
                sender.connect(path)
                sender.send(_line(prefix + verb, text) + b"\n", socket.MSG_NOSIGNAL)


def _send_edge(verb: str, name: str) -> None:
    """The agent takes it in order with the allocations. No variable has such a name, so without one the call fails."""
    try:
        os.unsetenv(os.fsdecode(_line(f"TIDEMARK={verb}", name)))
    except (OSError, ValueError, TypeError):
        _send(verb, name)


def size(group: str, nbytes: int) -> None:
    """Says how many bytes a group holds from now on."""
    _send(f"size {int(nbytes)}", group)


def count(counter: str, total: Optional[int] = None) -> None:
    """Says how many requests or jobs this process has done so far. Without a total, it is one more than before."""
    if total is None:
        total = next(_tallies.setdefault(counter, itertools.count(1)))
    _send(f"count {int(total)}", counter)


def mark(text: str) -> None:
    """Marks this moment on the timeline."""
    _send("mark", text)


@contextlib.contextmanager
def span(name: str) -> Iterator[None]:
    """Labels a stretch of the timeline. It also works as a decorator."""
    _send_edge("begin", name)
    try:
        yield
    finally:
        _send_edge("end", name)


def profile(function: _Function) -> _Function:
    """Labels each call of a function with its name, as mprof's decorator does."""
    if inspect.isgeneratorfunction(function):
        @functools.wraps(function)
        def iterated(*args: Any, **kwargs: Any) -> Any:
            with span(function.__qualname__):
                return (yield from function(*args, **kwargs))

        return cast(_Function, iterated)
    if not inspect.iscoroutinefunction(function):
        return span(function.__qualname__)(function)

    @functools.wraps(function)
    async def awaited(*args: Any, **kwargs: Any) -> Any:
        with span(function.__qualname__):
            return await function(*args, **kwargs)

    return cast(_Function, awaited)
