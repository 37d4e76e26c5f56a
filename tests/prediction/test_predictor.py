import itertools
import json
import pickle
import random
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import qagn
from qagn.errors import ModelError
from tests import generated
from tests.conftest import ROOT


def probabilities(predictor, records):
    return [{r.candidate: r.probability for r in row.ranking} for row in predictor.predict(records, top_k=1000)]


def assert_same(found, expected):
    for a, b in zip(found, expected, strict=True):
        assert a == pytest.approx(b, abs=2e-5)


@pytest.fixture(scope="module")
def records(examples):
    generator = random.Random(3)
    return examples + generated.questions(20) + [generated.tangled(generator) for _ in range(200)]


@pytest.mark.parametrize("number", range(6))
def test_the_examples_are_answered_rightly(predictor, examples, number):
    assert next(predictor.predict([examples[number]])).answer == examples[number]["answer"]


def test_no_example_is_called_stated_by_a_chain_that_only_passes_its_candidate(predictor, examples):
    rows = zip(predictor.predict(examples), examples, strict=True)
    assert not [row for row, record in rows if row.basis == "stated" and row.answer != record["answer"]]


def test_probabilities_are_a_distribution(predictor, records):
    for ranking in probabilities(predictor, [{**r, "candidates": list(set(r["candidates"]))} for r in records]):
        assert sum(ranking.values()) == pytest.approx(1, abs=1e-4)


def test_scores_do_not_depend_on_the_batch(predictor, records):
    together = probabilities(predictor, [generated.with_mentions(5000), *records])[1:]
    assert_same([probabilities(predictor, [record])[0] for record in records], together)


@pytest.mark.parametrize("real", [False, True])
def test_scores_do_not_depend_on_order_or_on_the_answer(predictor, records, real, request):
    if real:
        lines = (request.getfixturevalue("data") / "wikihop/train-selected.jsonl").read_bytes().splitlines()
        records = list(map(json.loads, lines))
    generator = random.Random(4)
    shuffled = [
        record
        | {key: generator.sample(record[key], len(record[key])) for key in ("supports", "candidates")}
        | {"answer": {}}
        for record in records
    ]
    assert_same(probabilities(predictor, shuffled), probabilities(predictor, records))


def test_a_repeated_candidate_changes_no_probability(predictor, examples):
    record = examples[0]
    clean, repeated = predictor.predict(
        [record, record | {"candidates": [" PORTUGAL ", *record["candidates"]] * 2}], top_k=99
    )
    assert repeated.answer == "Portugal" and repeated.probability == pytest.approx(clean.probability, abs=1e-5)
    assert len(repeated.ranking) == 10


def test_unmentioned_candidates_and_empty_graphs_get_a_ranking(predictor, examples):
    records = [
        examples[0] | {"candidates": ["Portugal", "Xqzzy"]},
        examples[0] | {"supports": []},
        {"query": "genre", "candidates": ["", "?"]},
    ]
    for row in predictor.predict(records):
        assert len(row.ranking) > 1 and all(0 < entry.probability < 1 for entry in row.ranking)


def test_records_are_read_lazily_and_none_is_lost_when_the_source_fails(predictor, examples):
    assert len(list(itertools.islice(predictor.predict(itertools.cycle(examples)), 3))) == 3

    def failing():
        yield from examples
        raise OSError("the source broke")

    rows = []
    with pytest.raises(OSError, match="the source broke"):
        rows.extend(predictor.predict(failing()))
    assert len(rows) == len(examples)


def test_bad_records_get_error_rows(predictor, examples):
    records = [None, {"id": 2, "query": "r \ud800", "candidates": ["a"]}, {"id": 3, "query": "r s"}, examples[0]]
    rows = list(predictor.predict(records))
    assert [row.code for row in rows] == ["wrong_type", "invalid_text", "no_candidates", None]
    assert rows[2].to_dict() == {"id": 3, "line": 3, "code": "no_candidates", "error": rows[2].error}


def test_numpy_values_are_taken(predictor, examples):
    record = examples[0]
    arrays = {"id": np.int64(7), "query": np.str_(record["query"]), "question": np.nan, "answer": np.nan}
    arrays |= {"candidates": np.array(record["candidates"]), "supports": np.array(record["supports"], object)}
    found, expected = (json.dumps(next(predictor.predict([r])).to_dict()) for r in (arrays, record | {"id": 7}))
    assert found == expected


def test_threads_share_a_predictor_and_it_pickles(predictor, records):
    expected = probabilities(predictor, records)
    with ThreadPoolExecutor(4) as pool:
        for found in pool.map(lambda _: probabilities(predictor, records), range(8)):
            assert found == expected
    assert probabilities(pickle.loads(pickle.dumps(predictor)), records) == expected


def test_the_library_prints_nothing_and_leaves_torch_alone():
    program = """
        import threading, torch, qagn
        def settings():
            found = [torch.get_num_threads(), torch.is_grad_enabled(), torch.get_rng_state().tolist()]
            thread = threading.Thread(target=lambda: found.append(torch.get_num_threads()))
            thread.start(), thread.join()
            return found, torch._C._get_graph_executor_optimize()
        before = settings()
        for row in qagn.Predictor.load().predict([{"query": "a b", "candidates": ["c"]}] * 2000):
            assert torch.is_grad_enabled()
        assert settings() == before
    """
    result = subprocess.run([sys.executable, "-c", textwrap.dedent(program)], capture_output=True)
    assert (result.returncode, result.stdout, result.stderr) == (0, b"", b"")


def test_evidence_runs_from_the_subject_to_the_answer(predictor, records):
    rows = list(predictor.predict(records, explain=True))
    assert [piece.text for piece in rows[0].evidence] == ["Belém Tower", "Lisbon", "Lisbon", "Portugal"]
    for record, row in zip(records, rows, strict=True):
        assert all(record["supports"][e.support][e.start : e.end] == e.text != "" for e in row.evidence)


def test_an_absent_device_or_model_is_a_clear_error():
    with pytest.raises(ModelError, match="can't use cuda:99"):
        qagn.Predictor.load(device="cuda:99")
    with pytest.raises(ModelError, match="nowhere: no such model"):
        qagn.Predictor.load("nowhere")


def test_a_forked_pool_works_after_a_predictor_has_run():
    program = """
        import multiprocessing, torch, qagn
        from tests import generated
        torch.set_num_threads(2)
        predictor, records = qagn.Predictor.load(device="cpu"), generated.questions(40)
        def inherited(part):
            return [row.answer for row in predictor.predict(part)]
        def pickled(copy, part):
            return [row.answer for row in copy.predict(part)]
        expected = inherited(records)
        with multiprocessing.get_context("fork").Pool(2) as pool:
            assert pool.map_async(inherited, [records] * 2).get(100) == [expected] * 2
            assert pool.apply_async(pickled, [predictor, records]).get(100) == expected
        assert inherited(records) == expected
    """
    subprocess.run([sys.executable, "-c", textwrap.dedent(program)], check=True, cwd=ROOT)
