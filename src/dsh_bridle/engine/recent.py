from collections import OrderedDict
from typing import TypeVar

K = TypeVar("K")
V = TypeVar("V")

REMEMBERED = 1024


class Recent(OrderedDict[K, V]):
    """A mapping that forgets the entry that was put longest ago."""

    def __init__(self, size: int = REMEMBERED) -> None:
        super().__init__()
        self._size = size

    def put(self, key: K, value: V) -> V | None:
        """Returns the value that it replaces."""
        earlier = self.pop(key, None)
        self[key] = value
        if len(self) > self._size:
            self.popitem(last=False)
        return earlier
