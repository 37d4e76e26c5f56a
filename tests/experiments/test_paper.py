import numpy as np
import pytest

from qagn.experiments.positions import auc
from tests import generated

pytest.importorskip("matplotlib")


def test_one_command_writes_every_table_and_figure_and_keeps_finished_runs(cli, write, tmp_path):
    arguments = ["experiments", "--seeds", 2, "-o", "out"]
    for seed, split in enumerate(["train", "valid", "test"]):
        records = generated.questions(24, seed, supports=3, sentences=1)
        arguments += [f"--{split}", write(f"{split}.jsonl", [r | {"query": r["query"] + " $\\bad{$"} for r in records])]
    for setting in ("width=8", "node_width=8", "query_width=8", "output_widths=[8]", "epochs=1"):
        arguments += ["--set", setting]
    systems = [
        part for name in ("majority", "entity-rgcn", "pos-qagn-late", "no-positions") for part in ("--system", name)
    ]
    assert cli(*arguments, *systems[:4]).err.count("training ") == 4
    assert cli(*arguments, *systems).err.count("training ") == 4
    page = (tmp_path / "out/results.md").read_text()
    assert all(f"## Table {number}" in page for number in range(1, 6)) and "| late positions | pos-qagn-late |" in page
    assert all((tmp_path / f"out/figure-{number}.png").stat().st_size > 5000 for number in (3, 4))


def test_auc_is_the_share_of_pairs_in_order():
    generator = np.random.default_rng(0)
    scores, labels = generator.integers(5, size=50), generator.random(50) < 0.3
    differences = scores[labels, None] - scores[~labels]
    assert auc(scores, labels) == pytest.approx(np.mean((differences > 0) + (differences == 0) / 2))
