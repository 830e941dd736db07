import re


def pytest_make_parametrize_id(val):
    """mutmut cannot find a test whose id pytest has escaped."""
    return re.sub(r"[^ -\[\]-~]", "_", val[:60]) if isinstance(val, str) else None
