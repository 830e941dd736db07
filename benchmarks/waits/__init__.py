"""The parts of `python benchmarks/web_profile.py`."""
