"""The paper's figures."""

from pathlib import Path
from typing import Any

import numpy as np

from qagn.errors import import_extra
from qagn.experiments.positions import Mentions
from qagn.graph.source import StoreChunk, batch_of
from qagn.graph.store import GraphStore
from qagn.prediction.predictor import Predictor
from qagn.systems.system import Options

_CANDIDATES_DRAWN = 8


def new_figure(width: float, height: float) -> Any:
    return import_extra("matplotlib.figure", "experiments").Figure((width, height), layout="constrained")


def position_bias(splits: dict[str, Mentions], path: Path) -> None:
    """Figure 3."""
    figure = new_figure(3.2 * len(splits), 2.8)
    bins = np.arange(0, 205, 5)
    for panel, (name, mentions) in zip(figure.subplots(1, len(splits), sharey=True), splits.items(), strict=True):
        for label, chosen in (("answers", mentions.is_answer), ("other candidates", ~mentions.is_answer)):
            panel.stairs(np.histogram(mentions.position[chosen], bins)[0] / max(chosen.sum(), 1), bins, label=label)
        panel.set(title=name, xlabel="position in the support, in tokens")
    figure.axes[0].set_ylabel("share of mentions")
    figure.axes[0].legend(frameon=False)
    figure.savefig(path, dpi=110)


def query_attention(predictors: dict[str, Predictor], store: Path, questions: list[int], path: Path) -> None:
    """Figure 4: each system's attention, summed over each candidate's mentions. The answer is in bold."""
    figure = new_figure(10, 3 * -(-len(questions) // 2))
    with GraphStore(store) as opened:
        for place, question in enumerate(questions, 1):
            batch = batch_of(StoreChunk(opened, question, question + 1))
            (record,) = batch.records
            drawings: list[Any] = [predictor.answer(batch, Options(draw=True))[0] for predictor in predictors.values()]
            weights = np.array([answer.graph["attention"][: len(record.names)] for answer in drawings])
            is_answer = np.array([name.lower() in map(str.lower, record.answers) for name in record.names])
            drawn = np.argsort(-weights.sum(0) - 9 * is_answer)[:_CANDIDATES_DRAWN]
            panel, height = figure.add_subplot(-(-len(questions) // 2), 2, place), 0.8 / len(predictors)
            for row, system in enumerate(predictors):
                panel.barh(np.arange(len(drawn)) + row * height, weights[row, drawn], height, label=system)
            # Without parse_math, a user's "$" would start a formula.
            panel.set_yticks(
                np.arange(len(drawn)) + 0.4 - height / 2, [record.names[c][:30] for c in drawn], parse_math=False
            )
            panel.get_yticklabels()[0].set_fontweight("bold")
            panel.set_title(record.query[:55], parse_math=False, fontsize=10)
            panel.locator_params(axis="x", nbins=5)
            panel.invert_yaxis()
    figure.axes[0].legend(frameon=False)
    figure.savefig(path, dpi=90)
