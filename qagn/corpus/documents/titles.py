"""A page's title: the one that it declares, or else its first heading, or else its file's name."""

import re
from pathlib import PurePosixPath

from qagn.corpus.documents.blocks import Block, Heading, Page, Paragraph
from qagn.corpus.documents.statements import is_label

_GENERIC = re.compile(
    r"(\d+[.)]? )?(about|at a glance|background|basics|(table of )?contents|description|details|(key |quick )?facts"
    r"|general|index|info(rmation|box)?|intro(duction)?|notes|overview|profile|properties|readme|spec(ification)?s"
    r"|summary|untitled( document)?|document):?",
    re.IGNORECASE,
)
_FOLDER_PAGES = ("readme", "index", "_index")
_NOTION_ID = re.compile(r"[ _-][0-9a-f]{32}$")


def is_generic(heading: str) -> bool:
    """True of a heading that could be on any page."""
    return bool(_GENERIC.fullmatch(heading))


def is_folder_page(path: PurePosixPath) -> bool:
    return path.stem.lower() in _FOLDER_PAGES


def file_title(path: PurePosixPath) -> str:
    """A README or an index page goes by its folder. `dock-9` is a slug, but the hyphen in "Jean-Luc" is meant."""
    name = _NOTION_ID.sub("", (path.parent.name if is_folder_page(path) else "") or path.stem)
    if name.islower() and " " not in name and "_" not in name:
        name = re.sub(r"(?<!\d)-|-(?!\d)", " ", name)
    return " ".join(name.replace("_", " ").split())


def titled(page: Page, path: PurePosixPath) -> tuple[str, list[Block]]:
    """The title, and the blocks without the heading that gave it."""
    heading = _title_heading(page.blocks)
    fallback = "" if is_generic(page.fallback_title) else page.fallback_title
    title = page.title or (heading.text.words if heading else fallback or file_title(path))
    if heading is None:
        return title, page.blocks
    other_name: list[Block] = [] if heading.text.words.lower() == title.lower() else [Paragraph([heading.text])]
    return title, other_name + [block for block in page.blocks if block is not heading]


def _title_heading(blocks: list[Block]) -> Heading | None:
    """A first heading that is only the first of several sections, such as "Overview", is not the page's name."""
    headings = [block for block in blocks if isinstance(block, Heading)]
    if not headings:
        return None
    first = next((heading for heading in headings[:3] if heading.level == 1), headings[0])
    if is_generic(first.text.words):
        return None
    if first.level == 1:
        return first
    before = blocks[: blocks.index(first)]
    is_alone = all(heading.level > first.level for heading in headings[1:])
    is_first = not any(isinstance(block, Paragraph) for block in before)
    return first if is_alone and is_first and not is_label(first.text.words) else None
