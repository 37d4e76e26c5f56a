"""Score the built-in coreference rules on a GAP file (Webster et al. 2018).

usage: python -m bench.gap gap-test.tsv
"""

import csv
import sys

from qagn import _core


def read_examples(path):
    with open(path, encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def decisions(example, references=_core.references):
    """For names A and B: whether the pronoun's chain has a mention that holds the name or lies inside it."""
    found = references(example["Text"])
    chain = next((chain for start, _, chain in found if start == int(example["Pronoun-offset"])), None)
    spans = [(start, end) for start, end, other in found if other == chain]
    for name in "AB":
        first = int(example[f"{name}-offset"])
        last = first + len(example[name])
        predicted = any((start <= first and last <= end) or (first <= start and end <= last) for start, end in spans)
        yield predicted, example[f"{name}-coref"] == "TRUE"


def f1(pairs):
    return 2 * sum(p and g for p, g in pairs) / sum(p + g for p, g in pairs)


if __name__ == "__main__":
    import numpy as np

    pairs = np.array([list(decisions(example)) for example in read_examples(sys.argv[1])], int)
    draws = np.random.default_rng(0).integers(len(pairs), size=(500, len(pairs)))
    low, high = np.percentile([f1(pairs[draw].reshape(-1, 2).tolist()) for draw in draws], [2.5, 97.5])
    print(f"F1 {f1(pairs.reshape(-1, 2)):.1%} (95% bootstrap interval {low:.1%} to {high:.1%}, n = {len(pairs)})")
