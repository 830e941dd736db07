"""Makes every decision. It does no I/O and reads no clock, so a replay shows what a live run would have done."""

from .router import Engine

__all__ = ["Engine"]
