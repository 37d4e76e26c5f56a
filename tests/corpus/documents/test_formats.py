import io
import zipfile
from pathlib import PurePosixPath

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from qagn.corpus.documents.formats import html, markdown, plain, rst
from qagn.corpus.documents.pages import pieces_of
from qagn.corpus.documents.titles import titled

CONTENT = "<h1>Dock</h1><p>It is <b>deep</b>.</p>"


@pytest.mark.parametrize(
    "page",
    [
        f"<style>p {{}}</style><nav>Spain</nav>{CONTENT}<script>spain()</script><!-- Spain --><footer>Spain</footer>",
        f"<header><h1>Wiki</h1>Spain</header>{CONTENT}<aside>Spain</aside><p hidden>Spain</p>",
        f"<p>Spain</p><div class='wy-nav-content'><div role=main>{CONTENT}</div></div>",
        f"<div><a href=s.html>Spain</a> | <a href=f.html>France</a></div>{CONTENT}<a href=i.html>Home</a>",
        f"<div class=has-sidebar>{CONTENT}<ul id=mainMenu><li><a href=s.html>Spain</a></ul></div>",
        f"<div class=cookie-banner>Spain</div>{CONTENT}<p><del>Spain</del><p style='display: none'>Spain",
        f"<table><tr><td><a href=s.html>Spain</a><td>{CONTENT}</table>",
        "<title>Dock - Wiki</title><header><h1>Wiki</h1></header><h2>Dock</h2>It is deep.",
        "<h1 id=title-heading><span id=title-text>Wiki : Dock</span></h1>By Eve<div id=main-content>It is deep.</div>",
        "<h1><a class=toc-backref href=#a>Dock</a><a class=headerlink>¶</a></h1>It is deep.",
        "<h1>Dock</h1>It is deep <sup class=reference>1</sup>.",
    ],
)
def test_the_site_around_a_page_is_left_out(said, page):
    assert said("a.html", page) == [("Dock", ["It is deep."])]


def test_content_that_looks_like_a_menu_is_kept(said):
    page = "<h1>Canteen</h1><div class=menu>Soup is free.</div><h2>Staff</h2><ul><li><a href=a.html>Ana</a></ul>"
    assert said("a.html", page) == [("Canteen", ["Soup is free.", "The staff of Canteen is Ana."])]


def test_html_is_read_in_the_encoding_that_it_declares(said):
    assert said("a.html", b"<meta charset=windows-1252><p>In Bel\xe9m.") == [("a", ["In Belém."])]


@pytest.mark.parametrize(
    ("source", "lines"),
    [
        (
            "It is ~~wide~~ **deep**[^1] &amp;\nwell-\nlit. ![logo](a.png)\n\n[^1]: At noon.",
            ["It is deep & well-lit.", "Dock: At noon."],
        ),
        ("> [!NOTE]\n> It is ==deep==. %% secret %% ^a1", ["It is deep."]),
        (
            "[TOC]\n\n!!! note\n    It is deep. {{ site.name }}\n\n:::tip\nIt is wide.\n:::",
            ["It is deep.", "It is wide."],
        ),
        ("<aside>\nIt is **deep**.\n</aside>", ["It is deep."]),
        ("```py\n# %% a\nx = {{1}}\n# %% b\n```\n```mermaid\na-->b\n```", ["# %% a", "x = {{1}}", "# %% b"]),
        ("---\nIt is deep.\n\n---\nIt is wide.", ["It is deep.", "It is wide."]),
    ],
)
def test_markdown_leaves_no_markup(said, source, lines):
    assert said("Dock.md", source) == [("Dock", lines)]


def test_bad_front_matter_is_named_and_the_page_is_read(read):
    bomb = "a0: &a0 {}\n" + "".join(f"a{n + 1}: &a{n + 1} {{x: *a{n}, y: *a{n}}}\n" for n in range(40))
    passages, skipped = read({"a.md": "---\na: b: c\n---\nDeep.", "b.md": f"---\n{bomb}---\nWide."})
    assert [passage.text for passage in passages] == ["Deep.", "Wide."]
    assert skipped[0].startswith("a.md: the front matter is left out") and "first 1000" in skipped[1]


def test_rst_reads_sphinx_markup_and_no_other_file(read, tmp_path):
    source = f"""Dock
====

:Owner: Ana

Ask :ref:`the office <desk>` or :func:`~dock.open`.

.. seealso::

   It is *deep*.

.. toctree::

   b

.. include:: {tmp_path}/.secret

.. raw:: html
   :file: {tmp_path}/.secret

.. csv-table::
   :file: {tmp_path}/.secret

.. image:: {tmp_path}/.secret
   :loading: embed
"""
    passages, _ = read({"a.rst": source, "b.rst": ".. _desk:\n\nOffice\n======\n\nOpen.", ".secret": "Spain"})
    (dock,) = (passage for passage in passages if passage.document == "a.rst")
    assert (dock.title, dock.links) == ("Dock", ("b.rst",))
    assert dock.text == "The owner of Dock is Ana.\nAsk the office or dock.open.\nIt is deep."


def test_plain_text_is_unwrapped_and_its_broken_words_joined(said):
    source = "The state-\r\nowned dock was manu-\r\nfactured by Anglo-\r\nDutch firms <in> 1974\r\n- a good year.\r\n"
    assert said("Dock.txt", source) == [
        ("Dock", ["The state-owned dock was manufactured by Anglo-Dutch firms <in> 1974 - a good year."])
    ]


def test_word(said):
    def paragraph(text, style="Normal"):
        return f'<w:p><w:pPr><w:pStyle w:val="{style}"/></w:pPr><w:r><w:t>{text}</w:t></w:r></w:p>'

    def row(*cells):
        return "<w:tr>" + "".join(f"<w:tc>{paragraph(cell)}</w:tc>" for cell in cells) + "</w:tr>"

    body = paragraph("Dock", "Heading1") + paragraph("It is deep.")
    body += "<w:p><w:del><w:r><w:delText>It is dry.</w:delText></w:r></w:del></w:p>"
    body += f"<w:tbl>{row('Crane', 'Maker', 'Built')}{row('Bess', '', '1991')}</w:tbl>"
    namespace = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("word/document.xml", f'<w:document xmlns:w="{namespace}"><w:body>{body}</w:body></w:document>')
    assert said("a.docx", file.getvalue()) == [
        ("Dock", ["It is deep."]),
        ("Bess", ["Dock, Crane: Bess.", "Bess was built in 1991."]),
    ]


def pdf(*sheets):
    """Each sheet is a list of (x, y, size, text), and of drawing commands."""
    font = "/Resources << /Font << /F << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >> >> >>"
    pages = " ".join(f"{3 + 2 * number} 0 R" for number in range(len(sheets)))
    objects = ["<< /Type /Catalog /Pages 2 0 R >>", f"<< /Type /Pages /Kids [{pages}] /Count {len(sheets)} >>"]
    for sheet in sheets:
        stream = "\n".join(p if isinstance(p, str) else "BT {} {} Td /F {} Tf ({}) Tj ET".format(*p) for p in sheet)
        objects.append(
            f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 600 800] {font} /Contents {len(objects) + 2} 0 R >>"
        )
        objects.append(f"<< /Length {len(stream)} >>\nstream\n{stream}\nendstream")
    body = "".join(f"{number} 0 obj\n{content}\nendobj\n" for number, content in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<< /Root 1 0 R >>\n%%EOF".encode()


def test_pdf_drops_running_lines_and_joins_text_across_sheets(read):
    def sheet(number, *lines):
        return [(50, 770, 9, "Harbour Ltd"), *lines, (300, 30, 9, f"Page {number} of 3")]

    first = sheet(1, (50, 700, 20, "Dock"), (50, 94, 10, "The gates were manu-"), (50, 82, 10, "factured in"))
    second = sheet(2, (50, 700, 10, "the north."), (50, 94, 10, "The rest were"), (50, 82, 10, "factured in"))
    (passage,), skipped = read({"a.pdf": pdf(first, second, [])})
    assert passage.title == "Dock"
    assert passage.text == "The gates were manufactured in the north.\nThe rest were factured in."
    assert skipped == ["a.pdf: these pages have no text, and may be scans: 3"]


@pytest.mark.parametrize("ruled", [False, True])
def test_pdf_tables_keep_their_empty_cells(said, ruled):
    cells = [(50, 600, "Crane"), (150, 600, "Maker"), (250, 600, "Built"), (50, 570, "Bess"), (250, 570, "1991")]
    cells += [(50, 540, "Old"), (50, 528, "Tom"), (150, 540, "Volda"), (150, 528, "Works"), (250, 540, "1960")]
    lines = [f"{x} {y} 100 30 re S" for x in (45, 145, 245) for y in (582, 552, 522)] if ruled else []
    assert said("Dock.pdf", pdf([*lines, *((x, y, 10, text) for x, y, text in cells)])) == [
        ("Bess", ["Dock, Crane: Bess.", "Bess was built in 1991."]),
        ("Old Tom", ["Dock, Crane: Old Tom.", "The maker of Old Tom is Volda Works.", "Old Tom was built in 1960."]),
    ]


WORDS = ["Dock", "Owner: ", "name", "12", " ", "\n", "\n\n", "-", ":", "."]
MARKUP = {
    html: "<table> </table> <tr> <td> <th> <td&colspan=2> <td&rowspan=3> <ul> <li> <dl> <dt> <dd> <h1> <h2> <a&href=a> "
    "</a> <br> <pre> <b> <nav> <header> <main> <aside> <sup&class=reference> <div&class=menu>",
    markdown: "# ## -& &&-& | |--|--| --- [[ ]] [a](b) ``` > ** <br> [x]& !!!& [^1]",
    rst: "==== ..& :: :doc:` ` _ *& &&& note seealso | [#]_ +--+ contents",
    plain: "==== *& | \t 1.& \u00ad \u200b",
}


@pytest.mark.parametrize("parser", MARKUP, ids=lambda parser: parser.__name__)
@settings(derandomize=True, max_examples=120, deadline=None)
@given(st.data())
def test_any_mix_of_markup_gives_titled_text(parser, data):
    parts = WORDS + [part.replace("&", " ") for part in MARKUP[parser].split(" ")]
    source = "".join(data.draw(st.lists(st.sampled_from(parts), min_size=10, max_size=40)))
    pieces = pieces_of(*titled(parser.parse(source.encode()), PurePosixPath("a.md")))
    assert all(piece.title and piece.text.words.strip() for piece in pieces)
