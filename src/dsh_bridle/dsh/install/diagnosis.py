"""What one of doctor's checks reports."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Diagnosis:
    status: Literal["ok", "note", "FAIL"]
    text: str
    cure: str | None = None
