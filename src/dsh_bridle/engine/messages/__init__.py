"""Everything that the engine says. What the model reads is English, and what people read is in their language."""

from .code import Code, quoted
from .grades import Grade, Why
from .ladder import Ladder
from .limits import Spent
from .loops import Loop

__all__ = ["Code", "Grade", "Ladder", "Loop", "Spent", "Why", "quoted"]
