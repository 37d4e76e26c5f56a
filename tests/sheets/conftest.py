import json
from pathlib import Path

import pytest

import qagn
from qagn.sheets.fill import Fill
from tests.generated import jsonl

PLUGIN = Path(__file__).with_name("lookup.py")
PAGES = {
    "Orvale Mill": {
        "operator": "Renn Brothers",
        "built": "1871",
        "output": "1,200.5",
        "head miller": "Ana Ruiz",
        "land": "the U.K.",
    },
    "Kalmo Mill": {
        "operator": "the ostra grain",
        "built": "1902",
        "code": "007",
        "wheel (kg)": "1.5 kg",
        "wheel (t)": "90 kg",
    },
    "Dunn Mill": {"operator": '=HYPERLINK("x"), b;c', "built": "1888", "output": "-2.5", "code": "@SUM(A1)\x07"},
}


@pytest.fixture(scope="session")
def lookup_files(tmp_path_factory):
    """The options that load the plugin's model, with a corpus."""
    model, corpus = tmp_path_factory.mktemp("lookup"), tmp_path_factory.mktemp("corpus") / "pages.jsonl"
    (model / "config.json").write_text(json.dumps({"format_version": 2, "architecture": {"system": "lookup"}}))
    texts = {title: "\n".join(map(": ".join, facts.items())) for title, facts in PAGES.items()}
    corpus.write_bytes(jsonl([{"id": f"{title[0]}.md", "title": title, "text": text} for title, text in texts.items()]))
    return {"model": model, "corpus": corpus, "plugin": PLUGIN}


@pytest.fixture
def lookup(lookup_files):
    return qagn.Predictor.load(device="cpu", threads=1, **lookup_files)


@pytest.fixture
def fill(lookup, write, tmp_path):
    """The bytes of a sheet, once it is filled."""

    def fill(content, name="sheet.csv", **options):
        source, output = write(name, content), tmp_path / f"filled-{name}"
        Fill(source=source, output=output, **options).run(lookup)
        return output.read_bytes()

    return fill
