"""Tells a Tidemark recording about this program's memory. Copy this one file into your project.

    tidemark.size("cache", nbytes)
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
import os
import socket
from typing import Any, Callable, Iterator, TypeVar, cast

_Function = TypeVar("_Function", bound=Callable[..., Any])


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


def _send(verb: str, text: str) -> None:
    with contextlib.suppress(OSError, AttributeError):  # The second is for systems without unix sockets.
        for path, prefix in _recorders():
            line = f"{prefix}{verb} {text}".replace("\n", " ").encode(errors="backslashreplace")[:1000]
            with contextlib.suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_STREAM) as sender:
                sender.setblocking(False)
                sender.connect(path)
                sender.send(line + b"\n", socket.MSG_NOSIGNAL)


def size(group: str, nbytes: int) -> None:
    """Says how many bytes a group holds from now on."""
    _send(f"size {int(nbytes)}", group)


def mark(text: str) -> None:
    """Marks this moment on the timeline."""
    _send("mark", text)


@contextlib.contextmanager
def span(name: str) -> Iterator[None]:
    """Labels a stretch of the timeline. It also works as a decorator."""
    _send("begin", name)
    try:
        yield
    finally:
        _send("end", name)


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
