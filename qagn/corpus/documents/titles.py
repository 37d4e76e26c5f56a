"""A page's title: the one that it declares, or else its first heading, or else its file's name."""

import re
from pathlib import PurePosixPath

from qagn.corpus.documents.blocks import Block, Heading, Page, Paragraph, Text
from qagn.corpus.documents.passages import LONGEST_TITLE
from qagn.corpus.documents.statements import ended, is_label

_GENERIC = re.compile(
    r"(\d+[.)]? )?(about|at a glance|background|basics|(table of )?contents|description|details|(key |quick )?facts"
    r"|general|index|info(rmation|box)?|intro(duction)?|notes|overview|profile|properties|readme|spec(ification)?s"
    r"|summary|untitled( document)?|document):?",
    re.IGNORECASE,
)
_SERIAL = re.compile(r"(doc(ument)?|file|page|notes?|scan|export)? ?\d+|[0-9a-f -]{16,}", re.IGNORECASE)
_MOST_TITLE_WORDS = 12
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
    """The title, and the blocks without the one that gave it."""
    blocks = list(map(_unless_overlong, page.blocks))
    heading = _title_heading(blocks)
    if page.title:
        repeats_it = heading is not None and _words(heading.text.words) <= _words(page.title)
        return page.title, [block for block in blocks if not (repeats_it and block is heading)]
    name = page.fallback_title if page.fallback_title and not is_generic(page.fallback_title) else file_title(path)
    # A note called "Dock Nine" may have just one section, but `dock-9` is no title beside a heading.
    if heading and (heading.level == 1 or name == name.lower() or _is_meaningless(name)):
        return heading.text.words, [block for block in blocks if block is not heading]
    match blocks:
        case [Paragraph([line]), _, *_] if _is_title_line(line, name):
            return line.words, blocks[1:]
    return name, blocks


def _unless_overlong(block: Block) -> Block:
    """Markdown takes a paragraph with a rule right under it for a heading."""
    if isinstance(block, Heading) and len(block.text.words) > LONGEST_TITLE:
        return Paragraph([block.text])
    return block


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))


def _is_title_line(line: Text, name: str) -> bool:
    """A short first line may also be "Dear Sam" or "Draft", so it must be bold, or better than the file's name."""
    if len(line.words.split()) > _MOST_TITLE_WORDS or ended(line.words) == line.words or ": " in line.words:
        return False
    return line.bold or _words(name) == _words(line.words) or _is_meaningless(name)


def _is_meaningless(name: str) -> bool:
    return is_generic(name) or bool(_SERIAL.fullmatch(name))


def _title_heading(blocks: list[Block]) -> Heading | None:
    """A first heading that is only the first of several sections, such as "Overview", is not the page's name."""
    headings = [block for block in blocks if isinstance(block, Heading)]
    if not headings:
        return None
    first = next((heading for heading in headings[:3] if heading.level == 1), headings[0])
    if is_generic(first.text.words):
        return None
    is_alone = all(heading.level > first.level for heading in headings if heading is not first)
    is_first = not any(isinstance(block, Paragraph) for block in blocks[: blocks.index(first)])
    if first.level == 1:
        return first if is_alone or is_first else None
    return first if is_alone and is_first and not is_label(first.text.words) else None
