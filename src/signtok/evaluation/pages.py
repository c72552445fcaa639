"""HTML files that hold their own style and pictures, and run no script."""

import base64
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from signtok.core import atomic_write

_TEMPLATES = Environment(loader=PackageLoader("signtok", ""), autoescape=True, undefined=StrictUndefined)
_TEMPLATES.filters["base64"] = lambda data: base64.b64encode(data).decode()


def write_page(path: Path, template: str, *, overwrite: bool, **values: object) -> None:
    """`template` is a path within the package. It extends page.html, which needs a `title`."""
    with atomic_write(path, overwrite=overwrite) as scratch:
        scratch.write_text(_TEMPLATES.get_template(template).render(values), encoding="utf-8")
