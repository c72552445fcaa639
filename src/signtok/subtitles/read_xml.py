"""An XML file as a tree, within limits."""

from pathlib import Path
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from signtok.core import SigntokError

MAX_ELEMENTS = 1_000_000
MAX_ATTRIBUTES = 2_000_000
MAX_DEPTH = 32
MAX_TAG_LENGTH = 1_000_000  # Bytes, with the text after it. The parser gets this much at a time.


def read_xml(path: Path, remedy: str) -> Element:
    # By expat itself, which stops at once when a handler raises; ElementTree's parser reads on.
    content = path.read_bytes().lstrip()
    builder, parser, depth, last_tag = TreeBuilder(), expat.ParserCreate(), 0, 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal depth, last_tag
        depth, last_tag = depth + 1, parser.CurrentByteIndex
        if depth > MAX_DEPTH:
            raise ValueError(f"its elements nest deeper than the limit of {MAX_DEPTH}")
        builder.start(tag, attributes)

    def end(tag: str) -> None:
        nonlocal depth
        depth -= 1
        builder.end(tag)

    def doctype(_name: str, _system: str | None, _public: str | None, has_declarations: bool) -> None:
        if has_declarations:
            raise ValueError("its DOCTYPE has declarations, which may expand without limit")

    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler, parser.StartDoctypeDeclHandler = builder.data, doctype
    parser.buffer_text = True
    try:
        if content.count(b"<") - content.count(b"</") > MAX_ELEMENTS:
            raise ValueError(f"it has more elements than the limit of {MAX_ELEMENTS:,}")
        if content.count(b"=") > MAX_ATTRIBUTES:
            raise ValueError(f"it has more attributes than the limit of {MAX_ATTRIBUTES:,}")
        for at in range(0, len(content), MAX_TAG_LENGTH):
            if at - last_tag > MAX_TAG_LENGTH:
                raise ValueError(f"an element is longer than the limit of {MAX_TAG_LENGTH:,} bytes")
            parser.Parse(content[at : at + MAX_TAG_LENGTH])
        parser.Parse(b"", True)
    except (expat.ExpatError, LookupError, ValueError) as error:
        raise SigntokError(f"{path} cannot be read ({error}). {remedy}") from error
    return builder.close()
