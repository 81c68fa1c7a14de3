"""Shows on a terminal what a long compile is doing."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

Report = Callable[[str], None]


@contextmanager
def progress() -> Iterator[Report]:
    if not (sys.stderr and sys.stderr.isatty()):
        yield lambda stage: None
        return
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TimeElapsedColumn

    columns = (SpinnerColumn(), "pyir: {task.description}", TimeElapsedColumn())
    console = Console(stderr=True)
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as display:
        task = display.add_task("compiling")
        yield lambda stage: display.update(task, description=stage)
