"""Runs as a Jupyter kernel starts, and tells Tidemark's agent where each cell begins and ends.

It leaves no name behind in the user's namespace, and runs the user's own PYTHONSTARTUP in its turn.
"""


def _tidemark_follow_cells() -> None:
    import contextlib
    import os
    import sys
    from typing import Any

    def tell(line: str) -> None:
        with contextlib.suppress(OSError, ValueError):
            os.unsetenv(b"TIDEMARK=" + line.encode(errors="backslashreplace")[:1200].replace(b"\0", b" "))

    shell = sys.modules["IPython"].get_ipython()
    running: list[str] = []

    def begin(cell: Any) -> None:
        # Magics and widgets run cells of their own, which have no number.
        # Versions differ in when they raise execution_count, but none has put the cell into the history yet.
        running.append(f"In [{len(shell.history_manager.input_hist_raw)}]" if cell.store_history else "")
        if running[-1]:
            file = ""
            with contextlib.suppress(Exception):
                file = sys.modules["ipykernel.compiler"].get_file_name(cell.raw_cell)
            tell(f"cell {running[-1]}\n{file}\n{cell.raw_cell}")

    def end(_result: Any) -> None:
        if running and (name := running.pop()):
            tell(f"end {name}")

    own = os.environ.pop("TIDEMARK_PYTHONSTARTUP", None)
    if own is None:
        os.environ.pop("PYTHONSTARTUP", None)
    else:
        os.environ["PYTHONSTARTUP"] = own
    shell.events.register("pre_run_cell", begin)
    shell.events.register("post_run_cell", end)
    if own and os.path.isfile(own):
        shell.safe_execfile(own, shell.user_ns)


_tidemark_follow_cells()
del _tidemark_follow_cells
