"""HTML files that hold their own style and pictures, and run no script."""

import html
from collections.abc import Iterable, Sequence
from pathlib import Path

from signtok.core.outputs import atomic_write

HEAD = """<!doctype html><html lang="en"><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
 content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
"""


class Html(str):
    """Markup. Any other string is text, and `tag` escapes it."""


def tag(name: str, *children: object, **attributes: str) -> Html:
    opening = "".join(f' {key.rstrip("_")}="{html.escape(value)}"' for key, value in attributes.items())
    inner = "".join(child if isinstance(child, Html) else html.escape(str(child)) for child in children)
    return Html(f"<{name}{opening}>" + ("" if name == "img" else f"{inner}</{name}>"))


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Html:
    lines = (tag("tr", tag("th", name), *(tag("td", cell) for cell in cells)) for name, *cells in rows)
    head = tag("thead", tag("tr", *(tag("th", name) for name in header)))
    return tag("div", tag("table", head, tag("tbody", *lines)), class_="wide")


def write_page(path: Path, title: str, body: Iterable[Html], *, overwrite: bool) -> None:
    """`title` is also the first heading."""
    style = Html(Path(__file__).with_suffix(".css").read_text(encoding="utf-8"))
    with atomic_write(path, overwrite=overwrite) as scratch:
        scratch.write_text(
            HEAD + tag("title", title) + tag("style", style) + tag("body", tag("h1", title), *body),
            encoding="utf-8",
        )
