"""A fault in one piece of the engine process's work costs no other piece."""

import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress


def log_fault(error: Exception) -> None:
    cause = " ".join(part.strip() for part in traceback.format_exception_only(error))
    with suppress(OSError):  # The host may have gone.
        print(f"an event was skipped: {cause[:500]!a}", file=sys.stderr, flush=True)


@contextmanager
def logging_faults() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        log_fault(error)
