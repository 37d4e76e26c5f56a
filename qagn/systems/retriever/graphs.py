"""Questions and a corpus to the graphs that the retriever scores."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qagn import _core
from qagn.corpus.index import Corpus
from qagn.graph.columns import Columns
from qagn.systems.retriever.thesaurus import load_thesaurus

GRAPH = _core.retrieval_graph_type()
MOST_GATHERED = int(GRAPH["passages"].shape[0])
_JOINED = re.compile(r"\b[^\W_]*_\w*")
_MOST_CHARACTERS = 4000  # the core reads 256 tokens


def gather_graphs(questions: Sequence[str], corpora: Sequence[Corpus]) -> NDArray[Any]:
    """A GRAPH for each question, from its corpus."""
    graphs = np.zeros(len(questions), GRAPH)
    for row, (question, corpus) in enumerate(zip(questions, corpora, strict=True)):
        terms = _terms(question, corpus)
        terms.fill_graph(corpus.bm25(terms.searched), graphs, row)
    return graphs


def columns_of(graphs: NDArray[Any]) -> Columns:
    """Those that the network reads."""
    names = (name for name in GRAPH.names if name not in ("passages", "leads"))
    return Columns({f"record_{name}": np.ascontiguousarray(graphs[name]) for name in names})


def search_scores(question: str, corpus: Corpus) -> NDArray[np.float32]:
    return corpus.bm25(_terms(question, corpus).searched)


def _terms(question: str, corpus: Corpus) -> _core.QuestionTerms:
    return _core.QuestionTerms(_as_words(question[:_MOST_CHARACTERS], corpus), corpus.core, load_thesaurus())


def _as_words(question: str, corpus: Corpus) -> str:
    """`place_of_birth` is three words, unless the corpus spells it so, as it may an identifier."""

    def spelled(joined: re.Match[str]) -> str:
        return joined[0] if min(corpus.core.word_terms(joined[0]), default=-1) >= 0 else joined[0].replace("_", " ")

    return _JOINED.sub(spelled, question) if "_" in question else question
