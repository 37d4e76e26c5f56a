import json
import os
import re
import sys
from pathlib import Path

import pytest

from qagn.corpus.documents import corpus_files, read_passages

EXAMPLES = Path(__file__).parents[3] / "examples"


def test_what_cannot_be_read_is_named_and_stops_nothing(read, tmp_path):
    (tmp_path / "loop").symlink_to(tmp_path)
    (tmp_path / "broken.md").symlink_to("nowhere")
    os.mkfifo(tmp_path / "pipe.txt")
    with (tmp_path / "huge.txt").open("wb") as huge:
        huge.truncate(33 << 20)
    files = {
        ".trash/dock.md": "Old.",
        "cut.jsonl.gz": b"\x1f\x8b\x08",
        "deep.html": "<div>" * 3000 + "Deep.",
        "empty.jsonl": "",
        "empty.md": "",
        "latin.html": b"<p>Bel\xe9m",
        "latin.txt": b"Bel\xe9m",
        "locked.docx": b"\xd0\xcf\x11\xe0",
        "photo.png": b"\x89PNG",
        "short.pdf": b"%PDF-1.4",
        "wide.txt": "Dock".encode("utf-16-le"),
        "zoo.md": "\x1b[32mNew.\x1b[0m",
    }
    passages, skipped = read(files)
    assert [passage.text for passage in passages] == ["New."]
    causes = {
        ".trash": "is hidden",
        "broken.md": "leads nowhere",
        "cut.jsonl.gz": "cut off",
        "deep.html": "nested too deeply",
        "empty.jsonl": "has no rows",
        "empty.md": "has no text",
        "huge.txt": "over 32 MiB",
        "latin.html": "not UTF-8",
        "latin.txt": "not UTF-8",
        "locked.docx": "damaged",
        "loop": "read already",
        "photo.png": "is not Markdown",
        "pipe.txt": "not a regular file",
        "short.pdf": "damaged",
        "wide.txt": "not UTF-8",
    }
    messages = dict(message.split(": ", 1) for message in skipped)
    assert messages.keys() == causes.keys()
    assert [name for name, cause in causes.items() if cause not in messages[name]] == []


def test_a_missing_extra_is_named(read, monkeypatch):
    monkeypatch.setitem(sys.modules, "pdfplumber", None)
    passages, (message,) = read({"a.pdf": b"%PDF", "b.txt": "Deep."})
    assert len(passages) == 1 and message.startswith("a.pdf: this needs pdfplumber") and "[documents]" in message


def test_follows_linked_folders_and_lists_what_it_reads(tmp_path):
    for name in ("wiki/z/dock.md", "wiki/logo.png", "wiki/.old/dock.md", "elsewhere/crane.txt"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("Deep.")
    (wiki := tmp_path / "wiki").joinpath("shared").symlink_to(tmp_path / "elsewhere")
    (wiki / "a").symlink_to(wiki / "z")
    documents = [passage.document for passage in read_passages(wiki, lambda _: None)]
    assert documents == ["shared/crane.txt", "z/dock.md"]
    assert corpus_files(wiki) == [wiki / document for document in documents]


@pytest.mark.parametrize(
    ("link", "expected"),
    [
        ("[x](../z/Dock%20Nine.md#cranes)", "z/Dock Nine.md"),
        ("[x](<../z/dock nine.html?a=1>)", "z/Dock Nine.md"),
        ("[x](/wiki/z/)", "z/README.md"),
        ('<a href="../z">x</a>', "z/README.md"),
        ("[[dock-nine#Cranes|x]]", "z/Dock Nine.md"),
        ("[[North Quay]]", "z/Dock Nine.md"),
        ("[[The Ninth]]", "z/Dock Nine.md"),
        ("[[z/twin]]", "z/twin.md"),
        ("[[twin]]", None),
        ("[x](https://example.org/z/README.md)", None),
        ("[x](missing.md) [y](#top)", None),
        ("`[[North Quay]]`", None),
    ],
)
def test_links_lead_to_documents(read, link, expected):
    files = {"z/Dock Nine.md": "---\naliases: [The Ninth]\n---\n# North Quay\nDeep.", "a/page.md": f"See {link} now."}
    passages, _ = read(files | dict.fromkeys(["z/README.md", "z/twin.md", "y/twin.md"], "Deep."))
    (passage,) = (passage for passage in passages if passage.document == "a/page.md")
    assert passage.links == ((expected,) if expected else ())


def test_each_passage_of_a_long_page_has_its_own_place_heading_and_links(read):
    filler = "The crane lifts nine tonnes of grain at a time. " * 25
    passages, _ = read(
        {"a.md": f"# Dock\n## Cranes\nSee [Bess](b.md). {filler} See [Cy](c.md).", "b.md": "B.", "c.md": "C."}
    )
    assert [(passage.place, passage.links) for passage in passages[:2]] == [(0, ("b.md",)), (1, ("c.md",))]
    assert all(passage.text.startswith("Dock, Cranes: ") for passage in passages[:2])


def test_the_example_wiki_holds_the_answers_to_its_questions():
    passages = list(read_passages(EXAMPLES / "wiki", pytest.fail))
    for question in map(json.loads, (EXAMPLES / "wiki-questions.jsonl").read_text().splitlines()):
        own = [passage for passage in passages if passage.document in question["supporting_documents"]]
        assert {passage.document for passage in own} == set(question["supporting_documents"])
        assert question["answer"] is None or any(question["answer"] in passage.text for passage in own)


def test_the_manual_shows_what_is_read(said, capsys, monkeypatch):
    manual = (EXAMPLES.parent / "docs/documents.md").read_text("utf-8")
    examples = dict(re.findall(r"```(\w+)\n(.*?)```", manual, re.DOTALL))
    assert said("Fleet.md", examples["markdown"]) == [("Tern", examples["text"].splitlines())]
    monkeypatch.chdir(EXAMPLES.parent)
    exec(examples["python"], {})
    assert "products/puffin.md\nPuffin\nPuffin was launched in 2014." in capsys.readouterr().out
