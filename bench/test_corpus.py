import random
import subprocess

import pytest

from bench.programs import QAGN, SHARED, long, predict
from qagn.corpus.facts import read_facts
from tests import generated


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    """An index, and facts."""
    folder, real = tmp_path_factory.mktemp("corpus"), SHARED / "data/wikipedia"
    if real.exists():
        corpus, facts = real / "corpus.jsonl.gz", real / "facts.tsv.gz"
    else:
        corpus, facts = generated.knowledge_base(folder, 20_000)
    subprocess.run([QAGN, "index", corpus, "-o", folder / "corpus.index"], check=True)
    return folder / "corpus.index", facts


@pytest.mark.parametrize("count", [20, pytest.param(200, marks=long)])
def test_answering_from_a_corpus(measure, sources, tmp_path, count):
    facts = random.Random(0).sample(read_facts(sources[1]), count)
    (source := tmp_path / "in.jsonl").write_bytes(generated.jsonl({"query": f"{r} {s}"} for s, r, _ in facts))
    options = ["--corpus", sources[0], "--facts", sources[1], "--max-errors", "100%"]
    system = f"qagn-predict --corpus, {count:,} queries"
    predict(measure, "Relation queries, less start-up", system, source, count, *options, rounds=1)


@pytest.mark.parametrize("count", [2000, pytest.param(20_000, marks=long)])
def test_construct(measure, sources, tmp_path, count):
    rows = [("subject", "relation", "object"), *read_facts(sources[1])[:count]]
    (facts := tmp_path / "facts.tsv").write_text("".join("\t".join(row) + "\n" for row in rows), "utf-8")
    arguments = [QAGN, "construct", "--corpus", sources[0], "--facts", facts]
    measure.command(
        "Other commands, start-up included", f"qagn construct, {count:,} facts", arguments, items=count, rounds=1
    )
