"""Markdown, with front matter and the additions of GitHub, Obsidian, MkDocs and the like."""

import itertools
import re
import tomllib
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

import yaml
from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from mdit_py_plugins.admon import admon_plugin
from mdit_py_plugins.deflist import deflist_plugin
from mdit_py_plugins.footnote import footnote_plugin

from qagn.corpus.documents.blocks import BY_NAME, Fields, Page, Text, tidy
from qagn.corpus.documents.formats import decoded
from qagn.corpus.documents.formats.html import blocks_of, text_of
from qagn.corpus.documents.statements import has_value, listed

_FRONT_MATTER = re.compile(r"\s*(---|\+\+\+)[ \t]*\n(?!\n)(.*?)^(?:\1|\.\.\.)[ \t]*$", re.DOTALL | re.MULTILINE)
# What tells a site's builder how to show the page, and says nothing of its subject.
_SETTINGS = re.compile(
    r"layout|template|draft|slug|permalink|publish|hide|toc|comments|menu|search|icon|image|cover|banner|cssclass(es)?"
    r"|(sidebar|nav|redirect|hide|toc|pagination)[_-].*",
    re.IGNORECASE,
)
_MOST_FIELDS = 1000  # YAML's aliases can make a few lines stand for billions
_WIKI_LINK = re.compile(r"(!?)\[\[([^\[\]|\n]{1,300})(?:\|([^\[\]\n]{0,300}))?\]\](?!\()")
# Template tags, heading attributes, callout and highlight marks, block ids and fences of containers.
_MARKS = re.compile(
    r"\{\{.{0,300}?\}\}|\{%.{0,300}?%\}|\{(: ?| ?[#.])[^{}]{1,200}\}|^\[(TOC|toc)\]$"
    r"|(?<![\s=])==(?![\w=])|(?<![\w=])==(?![\s=])| \^[\w-]+$|^:::.*|^(import|export) .*(from ['\"].*|[;{])$"
)
_FENCED_CODE = re.compile(r"^[ >]*(```+|~~~+)[^`\n]*$.*?(?:^[ >]*\1|\Z)", re.DOTALL | re.MULTILINE)
# What other programs add to Markdown, and the CommonMark that says the same.
_DIALECTS = [
    (re.compile(pattern, re.MULTILINE), replacement)
    for pattern, replacement in (
        (r"(?<!\S)%%(?s:.{0,5000}?)%%(?!\S)", ""),  # Obsidian's comments
        (r"^([ >]*> ?)\[![\w-]+\][+-]?(.*)$", r"\1\2\n\1"),  # callouts
        (r'^=== +(?=")', "!!! note "),  # MkDocs' tabs
        (r"^(<(?:aside|div|details)\b[^<>\n]*>)\n(?=[^\s<])", r"\1\n\n"),  # Markdown within HTML
        (r"(?<=[:,] )([^,:()\[\]\n]{1,200}) \((\S{1,500}[0-9a-f]{32}\.md)\)", r"[\1](\2)"),  # Notion's relations
    )
]
_DRAWINGS = ("mermaid", "plantuml", "dot", "dataview", "dataviewjs", "query", "tasks", "math", "{toctree}")


def _wiki_link(state: StateInline, silent: bool) -> bool:
    found = _WIKI_LINK.match(state.src, state.pos, state.posMax)
    if not found:
        return False
    embedded, target, shown = found.groups()
    if not silent:
        page, _, section = target.partition("#")
        state.push("link_open", "a", 1).attrSet("href", BY_NAME + quote(target))
        state.push("text", "", 0).content = "" if embedded else shown or page.rpartition("/")[2] or section
        state.push("link_close", "a", -1)
    state.pos = found.end()
    return True


# `breaks` keeps the lines of a paragraph apart, since each may be a field.
_PARSER = MarkdownIt("commonmark", {"breaks": True, "maxNesting": 100}).enable(["table", "strikethrough"])
_PARSER.use(admon_plugin).use(deflist_plugin).use(footnote_plugin)
_PARSER.inline.ruler.before("link", "wiki_link", _wiki_link)


def parse(data: bytes) -> Page:
    source, page = decoded(data), Page([])
    if found := _FRONT_MATTER.match(source):
        try:
            # The base loader runs no code and leaves values as written: 007, NO and 1.10 stay so.
            matter = tomllib.loads(found[2]) if found[1] == "+++" else yaml.load(found[2], yaml.BaseLoader) or {}
        except (yaml.YAMLError, tomllib.TOMLDecodeError) as error:
            page.faults.append(f"the front matter is left out, since it is not valid: {tidy(str(error))}")
            matter = {}
        if isinstance(matter, dict):  # or else it is text between two rules
            _read_front_matter(matter, page)
            source = source[found.end() :]
    page.blocks += blocks_of(_html(source))
    return page


def _as_commonmark(source: str) -> Iterator[str]:
    start = 0
    for code_start, code_end in [*(code.span() for code in _FENCED_CODE.finditer(source)), (len(source), len(source))]:
        prose = source[start:code_start]
        for pattern, replacement in _DIALECTS:
            prose = pattern.sub(replacement, prose)
        yield prose + source[code_start:code_end]
        start = code_end


def _html(source: str) -> str:
    environment: dict[str, Any] = {}
    tokens = _PARSER.parse("".join(_as_commonmark(source)), environment)
    tokens = [token for token in tokens if token.type != "fence" or token.info.strip() not in _DRAWINGS]
    for token in tokens:
        for child in token.children or ():
            if child.type == "text":
                child.content = _MARKS.sub("", child.content)
    return str(_PARSER.renderer.render(tokens, _PARSER.options, environment))


def _read_front_matter(matter: dict[str, Any], page: Page) -> None:
    pairs: list[tuple[str, Text]] = []
    kept = {key: value for key, value in matter.items() if not _SETTINGS.fullmatch(key)}
    fields = list(itertools.islice(_fields(kept, ""), _MOST_FIELDS + 1))
    if len(fields) > _MOST_FIELDS:
        page.faults.append(f"the front matter's fields after the first {_MOST_FIELDS} are left out")
    for label, values in fields[:_MOST_FIELDS]:
        if not (texts := [text for text in map(_value_text, values) if has_value(text)]):
            continue
        if label.lower() == "title":
            page.title = texts[0].words
            continue
        if label.lower() in ("alias", "aliases"):
            page.aliases += [text.words for text in texts]
        pairs.append((label, listed(texts)))
    if pairs:
        page.blocks.append(Fields(pairs))


def _fields(value: Any, label: str) -> Iterator[tuple[str, list[Any]]]:
    """A nested key is labelled by its whole path."""
    if isinstance(value, dict):
        yield label, []  # so that it counts towards the limit
        for key, inner in value.items():
            yield from _fields(inner, f"{label} {key}".strip())
    elif not isinstance(value, list):
        yield label, [value]
    elif len(value) == 1 and isinstance(value[0], list) and len(value[0]) == 1 and isinstance(value[0][0], str):
        yield label, [f"[[{value[0][0]}]]"]  # a wiki link without quotes is a list in a list to YAML
    else:
        yield label, [item for item in value if not isinstance(item, dict | list)]
        for item in value:
            if isinstance(item, dict | list):
                yield from _fields(item, label)


def _value_text(value: Any) -> Text:
    words = tidy(str(value))
    return text_of(blocks_of(_PARSER.renderInline(words))) if re.search(r"\[\[|\]\(|\*\*|</", words) else Text(words)
