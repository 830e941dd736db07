"""Hides the host from the Python processes that a test starts under `--quick`."""

raise SystemExit("This test starts a host from another process. Mark it with `pytest.mark.slow`.")
