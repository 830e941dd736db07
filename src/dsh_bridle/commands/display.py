"""Output for the commands that run the host."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.text import Text

from ..terminal import printable


def plain_console() -> Console:
    """Prints text as it is. Into a pipe, no table is folded."""
    return Console(markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 1000)


@contextmanager
def progress() -> Iterator[Callable[[str], None]]:
    """Says on stderr what is going on: beside a spinner on a terminal, else one line at a time."""
    console = Console(stderr=True)
    if not console.is_terminal:
        yield lambda text: console.print(Text(f"{printable(text)}..."), soft_wrap=True)
        return
    with console.status("", spinner="line") as status:
        yield lambda text: status.update(Text(printable(text)))
