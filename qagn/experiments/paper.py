"""Every table and figure of the Pos-QAGN paper."""

import random
from collections.abc import Mapping, Sequence
from pathlib import Path

from qagn.experiments import figures, tables
from qagn.experiments.positions import classify, read_mentions
from qagn.experiments.runs import Experiments
from qagn.records.atomic import replacing, writing
from qagn.records.files import StrPath, require_readable

_ATTENTIVE = ("pos-qagn-early", "pos-qagn-late", "no-positions")


def reproduce(experiments: Experiments, splits: Mapping[str, StrPath], systems: Sequence[str], seeds: int) -> Path:
    """`splits` has "train", "valid" and "test". Returns the page that holds the tables."""
    folder = experiments.folder
    require_readable(splits.values())
    figures.new_figure(1, 1)  # a missing extra should stop the work now, and not once it is done
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
    stores = {split: experiments.store(split, source) for split, source in splits.items()}
    runs = {system: [experiments.run(system, seed, stores) for seed in range(seeds)] for system in systems}

    mentions = {split: read_mentions(store) for split, store in stores.items()}
    figures.position_bias(mentions, folder / "figure-3.png")
    sections = [
        "# Pos-QAGN experiments\n\nAccuracies are means over the seeds, with a 95% interval over the questions.\n",
        tables.data_statistics(stores),
        tables.training(runs),
        tables.position_classifier(classify(mentions)),
        tables.testing(runs),
        tables.ablations(runs),
        tables.paired_tests(runs),
        "## Figure 3: where answers stand\n\n![](figure-3.png)\n",
    ]
    if attentive := [system for system in _ATTENTIVE if system in runs]:
        outcomes = list(zip(*(runs[system][0].valid for system in attentive), strict=True))
        # As in the paper, questions that every attentive system gets right, if there are any.
        right = [index for index, each in enumerate(outcomes) if all(outcome.right for outcome in each)] or [0]
        predictors = {system: experiments.predictor(system, 0) for system in attentive}
        shown = random.Random(0).sample(right, min(4, len(right)))
        figures.query_attention(predictors, stores["valid"], shown, folder / "figure-4.png")
        sections.append("## Figure 4: query attention by candidate\n\n![](figure-4.png)\n")
    with replacing(folder / "results.md") as draft:
        draft.write_text("\n".join(sections), "utf-8")
    return folder / "results.md"
