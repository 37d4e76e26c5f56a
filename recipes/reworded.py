"""Restores WikiHop questions that were reworded into English, with their supports joined into one string.

They are the largest unbiased set of real questions with supports that the default model can be fitted on. The
relation is inferred from the candidates and the wording, and a classifier finds where each support starts.
"""

import difflib
import itertools
import math
import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
import scipy.sparse
import scipy.sparse.linalg

Question = dict[str, Any]

_BOUNDARY = re.compile(r"(?<=[.!?:\"')])(?<![ .][A-Z]\.) (?=[A-Z0-9\"`(,])")
_WORD = re.compile(r"\w+")
_BUCKETS = 1 << 14


def restore(reworded: list[Question], whole: list[Question], without_supports: list[Question]) -> Iterator[Question]:
    """`whole` teaches where supports start, and `without_supports` which candidates go with which relation."""
    weights = _fit_starts(whole)
    offered: dict[str, Counter[str]] = defaultdict(Counter)
    for question in without_supports:
        offered[question["query"].split()[0]].update(question["candidates"])
    for question in reworded:
        sentences = _BOUNDARY.split(question["supports"][0])
        starts = [0, *(np.flatnonzero(_features(sentences) @ weights > 0.4) + 1), len(sentences)]
        supports = [" ".join(sentences[a:b]) for a, b in itertools.pairwise(starts)]
        query = f"{_relation(question, offered)} {_subject(question['question'], supports)}"
        yield {"id": question["id"], "query": query, "supports": supports} | {
            key: question[key] for key in ("candidates", "answer")
        }


def _subject(question: str, supports: list[str]) -> str:
    """The question's quoted or capitalised words, or else the longest run that opens a support."""
    if quoted := re.findall(r" ['\"](?!\w+_\w+['\"])(.+?)['\"][ ?,]", question):
        return str(quoted[-1]).lower()
    words = question.rstrip("?").split()[1:]
    if named := [index for index, word in enumerate(words) if word[0].isupper() or word[0].isdigit()]:
        return " ".join(words[named[0] : named[-1] + 1]).removesuffix("'s").strip(",").lower()
    openings = (_WORD.findall(support.lower())[:5] for support in supports)
    runs = (difflib.SequenceMatcher(None, words, opening).find_longest_match() for opening in openings)
    return max((" ".join(words[run.a : run.a + run.size]) for run in runs), key=len)


def _relation(question: Question, offered: dict[str, Counter[str]]) -> str:
    stems = {word[:5] for word in _WORD.findall(question["question"].lower().replace("born", "birth"))}

    def likelihood(relation: str) -> float:
        counts, total = offered[relation], offered[relation].total()
        fit = sum(math.log((counts[name] + 0.02) / (total + 300)) for name in question["candidates"])
        words = [word[:5] for word in relation.split("_") if len(word) > 3] or [relation]
        said = sum(word in stems for word in words) / len(words)
        return fit / len(question["candidates"]) ** 0.5 + 6 * said + 0.3 * math.log(total)

    return max(offered, key=likelihood)


def _is_spaced(sentence: str) -> bool:
    return sentence.endswith(" .") or " , " in sentence


def _features(sentences: list[str]) -> scipy.sparse.csr_matrix:
    """A row for each sentence but the first."""
    rows, columns = [], []
    for index, sentence in enumerate(sentences[1:], 1):
        words = _WORD.findall(sentence.lower()) or [""]
        recent = set(_WORD.findall(" ".join(sentences[max(0, index - 3) : index]).lower()))
        opening = re.sub(r"\(.*?\)", "", sentence)
        defines = re.match(r"(.{0,160}?) (?:is|was|are|were|refers) (\w+)", opening)
        topic = [word for word in _WORD.findall(defines[1].lower() if defines else "") if len(word) > 3][:4]
        novel = round(2 * sum(word not in recent for word in topic) / len(topic)) if topic else None
        article = defines[2] in ("a", "an", "the", "one", "to") if defines else None
        bracket = 0 <= sentence.find("(") < 50
        content = [word for word in words if len(word) > 3]
        features = [
            ("spacing", _is_spaced(sentence), _is_spaced(sentences[index - 1])),
            ("first", words[0], article),
            ("pair", *words[:2]),
            ("defines", defines and defines[2]),
            ("shape", article, novel, bracket),
            ("overlap", min(4, sum(word in recent for word in content)), article),
            ("cue", bool(re.search(r"\(born|known as|officially|also called| or ", sentence[:90])), article),
            ("before", sentences[index - 1][-1], len(sentences[index - 1]) < 40),
        ]
        rows += [index - 1] * len(features)
        columns += [zlib.crc32(repr(feature).encode()) % _BUCKETS for feature in features]
    return scipy.sparse.csr_matrix((np.ones(len(rows)), (rows, columns)), shape=(len(sentences) - 1, _BUCKETS))


def _fit_starts(whole: list[Question]) -> np.ndarray:
    features, targets = [], []
    for question in whole:
        split = [_BOUNDARY.split(support) for support in question["supports"]]
        features.append(_features([sentence for support in split for sentence in support]))
        targets += [index == 0 for support in split for index in range(len(support))][1:]
    return scipy.sparse.linalg.lsqr(scipy.sparse.vstack(features), np.array(targets, float), damp=2)[0]
