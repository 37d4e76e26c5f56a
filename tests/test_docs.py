"""The manual's programs run as they are printed."""

import csv
import gzip
import json
import os
import re
import shutil
import subprocess
import sys

import pytest

from tests import generated
from tests.conftest import ROOT, SCRIPTS

LAYERS = [
    "records",
    "graph",
    "corpus",
    "layers",
    "encoders",
    "systems",
    "prediction",
    "sheets",
    "training",
    "evaluation",
    "experiments",
    "cli",
]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


def run_page(page, folder):
    environment = os.environ | {"PATH": f"{SCRIPTS}{os.pathsep}{os.environ['PATH']}"}
    commands = "\n".join(blocks(page, "sh"))
    output = subprocess.run(["sh", "-ec", commands], cwd=folder, env=environment, capture_output=True, text=True)
    assert output.returncode == 0, output.stderr
    return output.stdout


def test_the_python_examples_run(cli, write, tmp_path):
    cli("build", write("questions.jsonl", generated.questions(8)), "--encoder", "static", "-o", "graphs.h5")
    pages = ["README.md", "docs/predicting.md", "docs/graph.md", "docs/store.md", "docs/retrieving.md"]
    program = "\n".join(block for page in pages for block in blocks(page, "python"))
    output = subprocess.run([sys.executable, write("docs.py", program)], cwd=tmp_path, capture_output=True, text=True)
    assert output.returncode == 0, output.stderr
    assert output.stdout.startswith("Portugal")


def test_the_official_files_lead_to_predictions(write, tmp_path):
    (tmp_path / "qangaroo").mkdir()
    for seed, name in enumerate(["wikihop/train", "wikihop/dev", "wikihop/dev.masked", "medhop/dev"]):
        write(f"qangaroo/{name}.json", json.dumps(generated.questions(40, seed, supports=3), indent=1))
    assert "n = 40" in run_page("docs/training.md", tmp_path)
    assert len((tmp_path / "others.jsonl").read_bytes().splitlines()) == 80


def test_the_walk_through_leads_from_a_corpus_to_new_facts(write, tmp_path):
    _, facts = generated.knowledge_base(tmp_path, 600)
    header, *lines = facts.read_text("utf-8").splitlines(keepends=True)
    facts.write_text("".join([header, *lines[40:]]), "utf-8")
    gaps = [line.strip().split(",") for line in lines[:40]]
    write("queries.jsonl", [{"query": f"{relation} {subject}"} for subject, relation, _ in gaps])
    run_page("docs/corpus.md", tmp_path)
    rows = list(map(json.loads, (tmp_path / "new-facts.jsonl").read_bytes().splitlines()))
    assert sum(row["answer"] == gap[2] for row, gap in zip(rows, gaps, strict=True)) >= 38
    assert all(row["query"].endswith(row["evidence"][0]["title"]) for row in rows if row["evidence"])


def test_the_readers_page_trains_on_narrativeqas_own_files(write, tmp_path):
    rows = list(zip(["train"] * 8 + ["valid"] * 2 + ["test"] * 2, generated.stories(12), strict=True))
    header = "document_id,set,question_tokenized,answer1_tokenized,answer2_tokenized\n"
    write("qaps.csv", header + "".join(f"{r['id']},{s},{r['question']},{r['answers'][0]},\n" for s, r in rows))
    write(
        "summaries.csv",
        "document_id,summary_tokenized\n" + "".join(f'{r["id"]},"{r["supports"][0]}"\n' for _, r in rows),
    )
    write("conceptnet-assertions.csv.gz", gzip.compress(b"/a/[]\t/r/AtLocation\t/c/en/live\t/c/en/town\t{}\n"))
    assert "ROUGE-L" in run_page("docs/reader.md", tmp_path)
    assert '["live","AtLocation","town"]' in (tmp_path / "answers.jsonl").read_text("utf-8")


def test_the_readmes_commands_run(tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    output = run_page("README.md", tmp_path)
    answered, silent = map(json.loads, output.splitlines()[:2])
    shown = [answered["answer"], *(span[key] for span in answered["evidence"] for key in ("document", "sentence"))]
    assert all(text in (ROOT / "README.md").read_text("utf-8") for text in shown) and len(shown) == 5
    assert (answered["basis"], silent["answer"], silent["basis"]) == ("stated", None, "none") and "n = 6" in output


def test_the_sheets_page_leads_from_a_folder_and_a_sheet_to_the_result_that_it_shows(tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    run_page("docs/sheets.md", tmp_path)
    sheets = [(tmp_path / name).read_text("utf-8") for name in ("examples/products.csv", "filled.csv")]
    assert sheets == blocks("docs/sheets.md", "csv")
    with (tmp_path / "evidence.csv").open(encoding="utf-8") as file:
        lines = {line["cell"]: line for line in csv.DictReader(file)}
    shown = re.findall(r"^\| ([A-Z]\d) \|(.*)\|$", (ROOT / "docs/sheets.md").read_text("utf-8"), re.MULTILINE)
    assert len(shown) == 2
    for cell, rest in shown:
        values = [lines[cell][name] for name in ("subject", "column", "answer", "basis", "document")]
        assert values == [value.strip() for value in rest.split("|")]


def test_every_link_leads_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            file = page.parent / target if target else page
            headings = re.findall(r"^#+ (.*)", file.read_text("utf-8"), re.MULTILINE) if anchor else []
            assert file.exists() and anchor in [
                "",
                *(re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings),
            ], page


def test_the_layout_page_lists_every_dataset(cli, write, examples, tmp_path):
    h5py = pytest.importorskip("h5py")
    cli("build", write("in.jsonl", examples), "-o", "graphs.h5")
    page = (ROOT / "docs/store.md").read_text("utf-8")
    with h5py.File(tmp_path / "graphs.h5") as store:
        assert [name for name in store if f"`{name}`" not in page and not name.endswith("_offsets")] == []


def test_imports_point_up_the_layers():
    for place, layer in enumerate(LAYERS):
        for file in (ROOT / "qagn" / layer).rglob("*.py"):
            assert not set(re.findall(r"from qagn\.(\w+)", file.read_text("utf-8"))) & set(LAYERS[place + 1 :]), file
