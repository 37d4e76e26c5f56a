"""reStructuredText, with the roles and directives of Sphinx read as text."""

import re
import textwrap
from pathlib import PurePosixPath
from urllib.parse import quote

from docutils import nodes
from docutils.core import publish_doctree, publish_from_doctree

from qagn.corpus.documents.blocks import BY_NAME, Page
from qagn.corpus.documents.formats import MOST_TEXT_BYTES, decoded
from qagn.corpus.documents.formats.html import blocks_of
from qagn.corpus.documents.titles import file_title

# A document must not make us read another file or a URL, whatever a docutils.conf says.
_SETTINGS = {
    "_disable_config": True,
    "file_insertion_enabled": False,
    "raw_enabled": False,
    "report_level": 5,
    "halt_level": 5,
    "traceback": True,
    "doctitle_xform": False,
    "docinfo_xform": False,
    "syntax_highlight": "none",
    "initial_header_level": 1,
    "stylesheet_path": [],
    "output_encoding": "unicode",
    "line_length_limit": MOST_TEXT_BYTES,
}
_ROLE = re.compile(r":(?P<role>[\w:.+-]+):`[~!]?(?P<text>.+?)(?:\s*<(?P<target>[^<>]+)>)?`", re.DOTALL)
_DIRECTIVE = re.compile(r"\.\. +(?P<name>[\w:.+-]+?):: *(?P<argument>.*)\n?(?: +:[\w -]+:.*\n?)*(?P<body>(?s:.*))")
_UNREAD = re.compile(
    r"toctree|index|auto\w+|(literal)?include|raw|highlight|(py:)?(current)?module|graphviz|mermaid|uml|figure|image"
)


def parse(data: bytes) -> Page:
    faults: list[str] = []
    document = _tree(decoded(data), faults)
    labels = [name for section in document.findall(nodes.section) for name in section["names"][1:]]
    html = publish_from_doctree(document, writer="html5", settings_overrides=_SETTINGS)
    return Page(blocks_of(html[html.index("<body") :]), aliases=labels, faults=faults)


def _tree(source: str, faults: list[str]) -> nodes.document:
    document: nodes.document = publish_doctree(source, settings_overrides=_SETTINGS)
    for kind in (nodes.image, nodes.comment, nodes.math_block, nodes.substitution_definition):
        for unread in list(document.findall(kind)):
            unread.parent.remove(unread)
    for problem in list(document.findall(nodes.problematic)):
        problem.parent.replace(problem, _role(problem.astext()))
    for message in list(document.findall(nodes.system_message)):
        message.parent.replace(message, _recovered(message, faults))
    return document


def _role(source: str) -> nodes.Node:
    """What docutils couldn't read within a line: mostly roles such as :doc:`docks/nine`."""
    found = _ROLE.fullmatch(source)
    if not found:
        return nodes.Text(source.strip("`_|*"))
    if found["role"] not in ("doc", "ref", "any"):
        return nodes.Text(found["text"])
    shown = found["text"] if found["target"] else file_title(PurePosixPath(f"{found['text']}.rst"))
    return nodes.reference("", shown, refuri=BY_NAME + quote(found["target"] or found["text"]))


def _recovered(message: nodes.system_message, faults: list[str]) -> list[nodes.Node]:
    """The text of a block that docutils couldn't read: mostly directives such as `seealso`."""
    source = next((block.astext() for block in message.findall(nodes.literal_block)), "")
    found = _DIRECTIVE.match(source)
    if not found or found["name"].endswith("table"):
        if source and message["level"] > 2:
            faults.append(f"line {message.get('line')} is left out: {message.children[0].astext().splitlines()[0]}")
        return []
    body = textwrap.dedent(found["body"])
    if found["name"] in ("code", "code-block", "sourcecode"):
        return [nodes.literal_block("", body)]
    if _UNREAD.fullmatch(found["name"]):
        return []
    argument = "" if found["name"] == "only" else found["argument"]
    if found["name"].startswith(("version", "deprecated")):
        argument = f"{found['name'].removeprefix('version').capitalize()} in version {argument}"
    return list(_tree(f"{argument}\n\n{body}", faults).children)
