"""The paper's tables, as Markdown."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import fmean, median, stdev
from typing import Any

from qagn import _core
from qagn.evaluation.intervals import mcnemar, wilson_interval
from qagn.evaluation.metrics import summarise
from qagn.experiments.runs import ABLATIONS, Run
from qagn.graph.source import open_entries
from qagn.records.record import Record

Runs = dict[str, list[Run]]  # by system, one for each seed

# Each system, and the one that it adds a part to.
COMPARISONS = [
    ("pos-qagn-early", "entity-rgcn", "both"),
    ("pos-qagn-late", "entity-rgcn", "both"),
    ("pos-qagn-early", "no-positions", "early positions"),
    ("pos-qagn-late", "no-positions", "late positions"),
    ("no-attention-early", "entity-rgcn", "early positions"),
    ("no-attention-late", "entity-rgcn", "late positions"),
    ("pos-qagn-early", "no-attention-early", "query attention"),
    ("pos-qagn-late", "no-attention-late", "query attention"),
    ("no-positions", "entity-rgcn", "query attention"),
    ("entity-rgcn", "bidaf", "the graph"),
]


def markdown(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return f"## {title}\n\n" + "".join(f"| {' | '.join(map(str, cells))} |\n" for cells in lines)


def _accuracy(runs: list[Run], split: str) -> str:
    """The mean over seeds, its 95% interval over the questions, and the seeds' standard deviation."""
    scores = [fmean(outcome.right for outcome in getattr(run, split)) for run in runs]
    count = len(getattr(runs[0], split))
    low, high = wilson_interval(round(fmean(scores) * count), count)
    spread = f", sd {100 * stdev(scores):.1f}" if len(scores) > 1 else ""
    return f"{100 * fmean(scores):.1f} ({100 * low:.1f} to {100 * high:.1f}{spread})"


def _mean(runs: list[Run], split: str, key: str) -> float:
    return fmean(summarise(getattr(run, split))[key] for run in runs)


def data_statistics(stores: dict[str, Path]) -> str:
    rows = []
    for split, store in stores.items():
        counts: dict[str, list[int]] = {"candidates": [], "supports": [], "tokens a support": []}
        for entry in open_entries([store]):
            if isinstance(record := entry.parse(), Record):
                counts["candidates"].append(len(record.names))
                counts["supports"].append(len(record.supports))
                counts["tokens a support"] += _core.tokens(list(record.supports)).counts.tolist()
        label = f"{split} (n = {len(counts['supports']):,})"
        rows += [(label, name, min(n), max(n), f"{fmean(n):.1f}", f"{median(n):g}") for name, n in counts.items() if n]
    return markdown("Table 1: the data", ["Split", "Count", "Min", "Max", "Mean", "Median"], rows)


def training(runs: Runs) -> str:
    header = ["System", "Seeds", "Epochs", "Seconds an epoch", "Train NLL", "Train %", "Validation NLL", "Validation %"]
    rows = [
        (
            system,
            len(seeds),
            f"{fmean(run.epochs for run in seeds):.2g}",
            f"{fmean(run.epoch_seconds for run in seeds):.0f}",
            f"{fmean(run.train_nll for run in seeds):.2f}",
            f"{100 * fmean(run.train_accuracy for run in seeds):.1f}",
            f"{_mean(seeds, 'valid', 'nll'):.2f}",
            _accuracy(seeds, "valid"),
        )
        for system, seeds in runs.items()
        if system not in ABLATIONS
    ]
    return markdown("Table 2: training and validation", header, rows)


def position_classifier(scores: list[dict[str, Any]]) -> str:
    header = ["Epoch", "Split", "Mentions", "Accuracy %", "Always no %", "Loss", "Precision", "Recall", "F1", "AUC"]
    rows = [
        (
            row["epoch"],
            row["split"],
            f"{row['mentions']:,}",
            *(f"{100 * row[key]:.1f}" for key in ("accuracy", "always_no")),
            *(f"{row[key]:.2f}" for key in ("loss", "precision", "recall", "f1")),
            "{:.3f} ({:.3f} to {:.3f})".format(row["auc"], *row["auc_interval"]),
        )
        for row in scores
    ]
    return markdown("Table 3: the position classifier", header, rows)


def testing(runs: Runs) -> str:
    rows = [
        (
            system,
            _accuracy(seeds, "test"),
            *(f"{100 * _mean(seeds, 'test', key):.1f}" for key in ("top2", "top5")),
            f"{_mean(seeds, 'test', 'nll'):.2f}",
        )
        for system, seeds in runs.items()
        if system not in ABLATIONS
    ]
    return markdown("Table 4: test", ["System", "Accuracy %", "Top-2 %", "Top-5 %", "NLL"], rows)


def ablations(runs: Runs) -> str:
    rows = [
        (
            system,
            f"{100 * fmean(run.train_accuracy for run in seeds):.1f}",
            _accuracy(seeds, "valid"),
            _accuracy(seeds, "test"),
        )
        for system, seeds in runs.items()
        if system in ABLATIONS or system.startswith("pos-qagn")
    ]
    return markdown("Table 5: ablations", ["System", "Train %", "Validation %", "Test %"], rows)


def paired_tests(runs: Runs) -> str:
    """The exact sign test, over the questions that one system gets right with more seeds than the other."""
    rows = []
    for first, second, part in COMPARISONS:
        if first in runs and second in runs:
            cells = []
            for split in ("valid", "test"):
                a, b = (
                    [
                        sum(o.right for o in seeds)
                        for seeds in zip(*(getattr(run, split) for run in runs[system]), strict=True)
                    ]
                    for system in (first, second)
                )
                wins, losses, p = mcnemar(
                    [x > y for x, y in zip(a, b, strict=True)], [y > x for x, y in zip(a, b, strict=True)]
                )
                cells.append(f"{wins} to {losses}, p = {p:.2g}")
            rows.append((part, first, second, *cells))
    return markdown("Paired tests", ["What is added", "With", "Without", "Validation", "Test"], rows)
