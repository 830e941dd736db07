"""The replay's outcome as one HTML page, which has no script and loads nothing."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from ..terminal import printable
from ..version import VERSION
from . import charts, words
from .summary import Review


def render(review: Review) -> str:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        finalize=_inert,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(charts=charts, words=words, version=VERSION)
    return environment.get_template("report.html").render(vars(review))


def _inert(value: object) -> object:
    """Escaping alone would let through direction overrides, and lone surrogates that UTF-8 cannot hold."""
    return value if hasattr(value, "__html__") else printable(str(value))
