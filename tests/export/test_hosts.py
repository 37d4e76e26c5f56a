import json
import random
import subprocess
import sys
import textwrap
import zipfile

import pytest
import torch

import qagn
from qagn.errors import ModelError
from qagn.systems.saving import BUNDLED, load_folder
from tests import generated, plain
from tests.conftest import ROOT

EMBED = ROOT / "build" / "qagn-embed"
needs_embed = pytest.mark.skipif(not EMBED.exists(), reason="the C++ host isn't built; run `make embed`")
WITHOUT_QAGN = """
import runpy, sys
sys.modules["qagn"] = sys.modules["numba"] = sys.modules["msgspec"] = None
del sys.argv[0]
runpy.run_path(sys.argv[0], run_name="__main__")
"""


@pytest.fixture
def records(examples):
    generator = random.Random(6)
    years = {"id": 3, "query": "inception x", "candidates": [1999, 2001.0], "supports": ["X began in 2001."]}
    return examples + generated.questions(150) + [years] + [generated.tangled(generator) for _ in range(150)]


def python_host(*arguments):
    command = [sys.executable, "-c", WITHOUT_QAGN, ROOT / "export/python/host.py", *arguments]
    return subprocess.run(command, capture_output=True, text=True)


def altered(exported, path, member, change):
    with zipfile.ZipFile(exported) as source, zipfile.ZipFile(path, "w") as copy:
        for name in source.namelist():
            content = source.read(name)
            copy.writestr(name, json.dumps(change(json.loads(content))) if name.endswith(member) else content)
    return path


def test_the_export_equals_the_eager_model(exported, records):
    module, graphs = torch.jit.load(exported), plain.tensors(records)
    torch.testing.assert_close(module(graphs), load_folder(BUNDLED / "default").module(graphs), atol=1e-4, rtol=0)
    assert {name.partition("::")[0] for name in torch.jit.export_opnames(module)} <= {"aten", "prim"}


def test_the_export_holds_no_path_of_its_maker(exported):
    with zipfile.ZipFile(exported) as archive:
        assert not [name for name in archive.namelist() if bytes(ROOT / "qagn") in archive.read(name)]


def test_the_python_host_answers_a_store_without_qagn(exported, records, cli, write, predictor, tmp_path):
    cli("build", write("in.jsonl", records), "-o", "graphs.h5")
    rows = list(map(json.loads, python_host(exported, tmp_path / "graphs.h5").stdout.splitlines()))
    expected = list(predictor.predict(records))
    assert [row["probability"] for row in rows] == pytest.approx([row.probability for row in expected], abs=1e-4)
    assert [(row["id"], row["answer"]) for row in rows[:157]] == [(row.id, row.answer) for row in expected[:157]]


@needs_embed
def test_the_cpp_host_writes_the_same_rows(exported, records, predict, write):
    bad = b'{"id": 1}\n{"id": 2, "query": "a", "candidates": "x"}\n{"id": 3, "query": "a"}\n'
    bad += b'{"id": 4, "x\n7\n{"id": 5, "query": "\\ud800"}\n{"id": 6, "query": "\xff"}\n'
    source = write("in.jsonl", b"\xef\xbb\xbf" + generated.jsonl(records).replace(b"\n", b"\r\n") + bad)
    result = subprocess.run([EMBED, exported, source], capture_output=True)
    assert (result.returncode, result.stderr) == (1, b"")
    expected = predict.rows(source, "--precision", "float32", status=1)
    for row, wanted in zip(map(json.loads, result.stdout.splitlines()), expected, strict=True):
        assert list(row) == list(wanted)
        for key in ("id", "answer", "file", "line", "code"):
            assert row.get(key) == wanted.get(key)
        probabilities = [[entry["probability"] for entry in r.get("ranking", [])] for r in (row, wanted)]
        assert probabilities[0] == pytest.approx(probabilities[1], abs=1e-4)


@needs_embed
def test_the_c_interface_serves_threads_and_raises_nothing(exported, write, records, predictor):
    program = """
        import ctypes as c, sys
        from concurrent.futures import ThreadPoolExecutor
        qagn, error = c.CDLL(sys.argv[1]), c.c_char_p()
        qagn.qagn_load.restype = qagn.qagn_answer.restype = c.c_void_p
        assert not qagn.qagn_load(b"gone.pt", None, c.byref(error)) and b"gone.pt" in error.value
        model = c.c_void_p(qagn.qagn_load(sys.argv[2].encode(), None, None))
        def answer(line):
            row = c.c_void_p(qagn.qagn_answer(model, line, c.c_size_t(len(line)), 5))
            text = c.string_at(row)
            qagn.qagn_free(row)
            return text
        lines = open(sys.argv[3], "rb").readlines() + [b"", b"[" * 100_000, b"\\xff"]
        sys.stdout.buffer.write(b"\\n".join(ThreadPoolExecutor(4).map(answer, lines)))
        qagn.qagn_unload(model)
    """
    arguments = [next(EMBED.parent.glob("export/cpp/libqagn.*")), exported, write("in.jsonl", records[:100])]
    output = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(program), *arguments], capture_output=True, check=True
    )
    rows = list(map(json.loads, output.stdout.splitlines()))
    assert [row["answer"] for row in rows[:100]] == [row.answer for row in predictor.predict(records[:100])]
    assert [row["code"] for row in rows[100:]] == ["invalid_json", "too_deep", "invalid_json"]


def test_every_host_refuses_a_model_whose_answers_changed(exported, tmp_path):
    path = altered(
        exported, tmp_path / "m.pt", "checks.json", lambda c: c | {"probabilities": c["probabilities"][::-1]}
    )
    with pytest.raises(ModelError, match="no longer gives the answers"):
        qagn.Predictor.load(path)
    assert "no longer gives the answers" in python_host(path, "graphs.h5").stderr
    if EMBED.exists():
        assert b"no longer gives the answers" in subprocess.run([EMBED, path, "in.jsonl"], capture_output=True).stderr


def test_the_hosts_refuse_a_model_that_reads_text_by_name(exported, tmp_path):
    path = altered(exported, tmp_path / "m.pt", "manifest.json", lambda manifest: manifest | {"needs_text": True})
    assert "m.pt: this host serves only static-vector models" in python_host(path, "graphs.h5").stderr
    if EMBED.exists():
        assert (
            b"m.pt: this host serves only static-vector"
            in subprocess.run([EMBED, path, "x"], capture_output=True).stderr
        )
