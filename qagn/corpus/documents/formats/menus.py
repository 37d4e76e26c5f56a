"""Telling a web page's content from the site around it: menus, banners, footers and scripts."""

import re
from collections.abc import Iterable, Sequence

from selectolax.lexbor import LexborHTMLParser, LexborNode

from qagn.corpus.documents.blocks import Text, tidy
from qagn.corpus.documents.statements import is_remark

# Struck-out text goes too, since it is no longer true.
_UNSEEN = """
    script, style, noscript, template, svg, canvas, iframe, object, video, audio, button, select, textarea, dialog, nav,
    del, s, strike, rt, annotation, [hidden]:not([hidden=until-found]), [aria-hidden=true], [role=navigation],
    [role=search], [role=menu], [role=menubar], [role=dialog], .headerlink, .sr-only, .visually-hidden, .linenos,
    .footnote-backref, .footnote > .label, .toc-macro, .toctree-wrapper, .mw-editsection, .page-metadata,
    div[title=header], div[title=footer], [style*="display:none"], [style*="display: none"], [style*="line-through"]
"""
_FOOTNOTE_MARKS = "[role=doc-noteref], .footnote-ref, .footnote-reference, sup.reference, a[href^='#footnote-']"
_CONTENT = ("#main-content", "#mw-content-text", "[role=main]", "main")
_HEADINGS = "h1, h2, h3"
_AROUND_NAMES = re.compile(r"footer|masthead|topbar|breadcrumbs?|(cookies?|consent)[-_ ]?(banner|bar|notice|popup)")
_MENU_NAMES = re.compile(r"(\b|_)(\w*nav|navbar|navbox|navigation|\w*menu|sidebar|toc|header|pager|skip)(\b|_)")
_MENU_WORDS = re.compile(
    r"^\W*(home|back|(back to |go to )?top|back to .*|next|prev|previous|up|log ?in|sign in|skip to .*"
    r"|edit( this page| on \w+)?)\s*($|[|/>\u00bb\u203a\u00b7\u2022\u2192])",
    re.IGNORECASE,
)
_TITLE_SEPARATOR = re.compile(r" [|\u2014\u2013\u00b7\u00bb-] | :: ")


def title_parts(tree: LexborHTMLParser) -> list[str]:
    """Of a <title> such as "Dock 9 | Harbour wiki"."""
    title = tree.css_first("head > title")
    return _TITLE_SEPARATOR.split(tidy(title.text())) if title else []


def remove_unseen(tree: LexborHTMLParser) -> None:
    _remove(node for node in tree.css(_UNSEEN) if node.tag not in ("html", "body", "td", "th"))
    _remove(node for node in tree.css(".admonition-title") if is_remark(tidy(node.text())))
    marks = tree.css(_FOOTNOTE_MARKS)
    for mark in marks:
        if mark.prev is not None and mark.prev.is_text_node:
            mark.prev.replace_with((mark.prev.text_content or "").rstrip())
    _remove(marks)


def content_of(tree: LexborHTMLParser) -> tuple[str, LexborNode | None]:
    """The title, where it stands outside the content, and the element that holds the content."""
    remove_unseen(tree)
    content = next(filter(None, map(tree.css_first, _CONTENT)), None)
    _remove(node for node in tree.css("[class], [id]") if _is_named_as_menu(node))
    _remove(node for node in tree.css("footer, [role=contentinfo]") if not _is_within(node, "blockquote", "figure"))
    _remove(node for node in tree.css("aside, [role=complementary]") if _is_sidebar(node))
    banners = [node for node in tree.css("header, [role=banner], #header") if not _is_within(node, "article", "main")]
    if _has_own_heading(tree, banners):
        _remove(banners)
    else:
        _remove(banner for banner in banners if banner.css_first("h1") is None)
    if confluence := tree.css_first("#title-heading #title-text"):  # "Space : Page"
        return tidy(confluence.text()).split(" : ", 1)[-1], content or tree.body
    if content is None or content.css_first("h1") is not None or (heading := tree.css_first("h1")) is None:
        return "", content or tree.body
    return tidy(heading.text()), content


def is_menu(texts: Sequence[Text]) -> bool:
    """Links and nothing else, which lead to "Home" or the like, or to this page's own sections."""
    if not texts or not all(text.only_links for text in texts):
        return False
    is_contents = all(link.address.startswith("#") for text in texts for link in text.links)
    return (is_contents and len(texts) > 1) or any(_MENU_WORDS.match(text.words) for text in texts)


def _remove(nodes: Iterable[LexborNode]) -> None:
    for node in list(nodes):
        node.decompose(recursive=False)  # only unlinks it, so that others in the list stay valid


def _is_within(node: LexborNode, *tags: str) -> bool:
    parent = node.parent
    while parent is not None and parent.tag not in tags and parent.attributes.get("role") not in tags:
        parent = parent.parent if parent.tag != "html" else None
    return parent is not None


def _link_share(node: LexborNode) -> float:
    linked = sum(len("".join(link.text().split())) for link in node.css("a[href]"))
    return linked / max(len("".join(node.text().split())), 1)


def _is_named_as_menu(node: LexborNode) -> bool:
    """A canteen's <div class="menu"> is content: a menu is also mostly links."""
    if node.tag not in ("div", "ul", "ol", "p", "span", "a", "table", "td"):
        return False
    names = f"{node.attributes.get('class') or ''} {node.id or ''}".lower()
    is_around = _AROUND_NAMES.search(names)
    if not (is_around or _MENU_NAMES.search(names)) or names.startswith("section "):
        return False
    if node.css_first(", ".join(("h1", *_CONTENT))) is not None or _is_within(node, "h1", "h2", "h3", "h4"):
        return False
    return bool(is_around) or _link_share(node) > 0.5


def _is_sidebar(node: LexborNode) -> bool:
    """An <aside> may also be an infobox or a footnote."""
    holds_facts = node.css_first("table, dl") is not None or "infobox" in (node.attributes.get("class") or "")
    return not holds_facts and (not _is_within(node, "article", "main") or _link_share(node) > 0.5)


def _has_own_heading(tree: LexborHTMLParser, banners: list[LexborNode]) -> bool:
    """If so, a heading in a banner is the site's name."""
    in_banners = {heading.mem_id for banner in banners for heading in banner.css(_HEADINGS)}
    parts = title_parts(tree)
    headings = (heading for heading in tree.css(_HEADINGS) if heading.mem_id not in in_banners)
    return any(heading.tag == "h1" or tidy(heading.text()) in parts for heading in headings)
