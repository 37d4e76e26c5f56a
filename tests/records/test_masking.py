import re


def test_every_mention_becomes_its_candidates_placeholder(cli, write):
    record = {"id": 1, "query": "r s", "candidates": ["york", "New York", "NEW YORK", "of"], "answer": "new york"}
    source = write("in.jsonl", [record | {"supports": ["New  York, not York or Yorkshire"]}] * 2)
    first, second = cli.rows("mask", source)
    found = re.fullmatch(r"(___MASK\d+___), not (___MASK\d+___) or Yorkshire", first["supports"][0])
    assert first["answer"] == found[1] != found[2] and len(first["candidates"]) == 3
    assert {found[1], found[2]} < set(first["candidates"]) != set(second["candidates"])
    assert cli.rows("mask", source) == [first, second]
