"""All the Python that knows DeepSeek Harness."""

from pathlib import Path

BUNDLE = Path(__file__).parent.parent / "bundle"
