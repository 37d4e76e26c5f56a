import json
import re


def test_every_mention_becomes_its_candidates_placeholder(cli, write):
    record = {"id": 1, "query": "r s", "candidates": ["york", "New York", "NEW YORK", "of"], "answer": "new york"}
    source = write("in.jsonl", [record | {"supports": ["New  York, not York or Yorkshire"]}] * 2)
    first, second = cli.rows("mask", source)
    found = re.fullmatch(r"(___MASK\d+___), not (___MASK\d+___) or Yorkshire", first["supports"][0])
    assert first["answer"] == found[1] != found[2] and len(first["candidates"]) == 3
    assert {found[1], found[2]} < set(first["candidates"]) != set(second["candidates"])
    assert cli.rows("mask", source) == [first, second]


def test_no_field_keeps_a_candidates_name(cli, write):
    record = {
        "id": "q",
        "question": "Paris or Rome: which is older?",
        "candidates": ["Paris", "Rome"],
        "context": [["Rome", ["Rome is older than Paris."]]],
        "answer": "Rome",
        "golden_answers": ["Roma", "ROME"],
        "answer_aliases": ["Roma"],
        "supporting_facts": [["Rome", 0]],
        "question_decomposition": [{"question": "When was Paris founded?"}],
    }
    query = {"query": "capital Rome Province", "candidates": ["capital", "Rome"], "supports": []}
    result = cli("mask", write("in.jsonl", [record, query]))
    assert not re.search(b"paris|rom[ea]", result.out, re.IGNORECASE)
    first, second = map(json.loads, result.out.splitlines())
    assert first["question"].endswith(f" or {first['answer']}: which is older?")
    assert first["golden_answers"] == [first["answer"]] and first["supporting_facts"] == [[first["answer"], 0]]
    assert re.fullmatch(r"capital ___MASK\d+___ Province", second["query"])


def test_a_record_that_cant_be_masked_is_refused(cli, write):
    record = {"query": "country x", "supports": ["X is in Peru."], "answer": "Peru"}
    result = cli("mask", write("in.jsonl", [record, record | {"candidates": ["Chile"]}]), status=1)
    assert not result.out and "0 records masked, 2 refused (1 answer_not_offered, 1 no_candidates)" in result.err
