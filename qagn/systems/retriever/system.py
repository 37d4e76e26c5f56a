"""Finds the passages that a question needs, in a corpus or among a record's own supports."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor, nn

from qagn.corpus.documents import Passage
from qagn.corpus.index import Corpus
from qagn.errors import RecordError
from qagn.graph.batch import Batch
from qagn.graph.columns import Columns
from qagn.layers.devices import CPU, to_device
from qagn.layers.scripting import inference
from qagn.records.labels import Label, labels_of, letters_of
from qagn.records.record import Record, Refusal
from qagn.records.rows import Answer, Retrieved
from qagn.systems.retriever.graphs import MOST_GATHERED, columns_of, gather_graphs, search_scores
from qagn.systems.retriever.network import PassageNetwork
from qagn.systems.retriever.ranking import Hit, best_hits
from qagn.systems.system import Count, Exportable, Options, Rate, Refuse, Runtime, Size, Trainable

_QUESTIONS_AT_ONCE = 32  # so that their tensors stay in a CPU's cache
_RECALL_AT = 5
_NOTHING_TO_SEARCH = RecordError("no_supports", "the record has no supports to rank; name a corpus to search")
_UNLABELLED = RecordError(
    "no_answer", 'the record has no "supporting_documents", "supporting_facts" or "is_supporting" to learn from'
)
_NOT_GATHERED = RecordError("filtered", "none of the passages that it needs is among those gathered")


def own_passages(record: Record) -> list[Passage]:
    """A support's `document` is its position."""
    titles = record.titles or ("",) * len(record.supports)
    return [Passage(str(at), *support, 0) for at, support in enumerate(zip(titles, record.supports, strict=True))]


class RetrieverSystem(Trainable, Exportable, kind="retriever"):
    class Config(Trainable.Config, frozen=True):
        width: Size = 48
        pair_width: Size = 32
        word_width: Size = 16
        rounds: Size = 3
        vocabulary: Size = 600

    class Training(Trainable.Training, frozen=True):
        batch_size: Size = 32
        patience: Count = 2
        learning_rate: Rate = 5e-3
        corpus: str = ""  # where the questions' passages are. With none, they are the records' own supports

    needs_candidates = False
    searches_corpus = gives_passages = True
    chunk_scale = 1 / 2
    device = CPU
    corpus: Corpus | None = None

    def build(self) -> nn.Module:
        config = self.config
        sizes = {name: getattr(config, name) for name in config.__struct_fields__}
        return PassageNetwork(**sizes)

    def ready(self, runtime: Runtime) -> None:
        self.device, self.corpus = runtime.device, runtime.corpus
        super().ready(runtime)

    def answer(self, batch: Batch, options: Options) -> list[Answer | Refusal]:
        batch = Batch([r if self.corpus or r.supports else r.refuse(_NOTHING_TO_SEARCH) for r in batch.records])
        corpora = [self.corpus or Corpus.of_passages(own_passages(record)) for record in batch.records]
        found = self.search([record.query for record in batch.records], corpora, options.top_k)
        answers = [Answer([], passages=_retrieved(*pair)) for pair in zip(found, corpora, strict=True)]
        return batch.in_place(answers)

    def search(self, questions: Sequence[str], corpora: Sequence[Corpus], top_k: int) -> list[list[Hit]]:
        """Each question's best passages in its corpus, best first. BM25 gives any beyond those gathered."""
        found: list[list[Hit]] = []
        step = _QUESTIONS_AT_ONCE if self.device.type == "cpu" else 16 * _QUESTIONS_AT_ONCE
        for start in range(0, len(questions), step):
            graphs = gather_graphs(questions[start : start + step], corpora[start : start + step])
            found += best_hits(graphs, self._probabilities(columns_of(graphs)).numpy(), top_k)
        if top_k > MOST_GATHERED:
            for hits, question, corpus in zip(found, questions, corpora, strict=True):
                scores = search_scores(question, corpus)
                scores[[hit.number for hit in hits]] = 0
                rest = np.argsort(-scores, kind="stable")[: top_k - len(hits)]
                hits += [Hit(number, 0.0, None) for number in rest[scores[rest] > 0].tolist()]
        return found

    def _probabilities(self, columns: Columns) -> Tensor:
        with inference():
            logits: Tensor = self.module(to_device(columns.arrays, self.device))
            return logits[-1].sigmoid().cpu()

    def files(self, settings: Any) -> list[str]:
        return [settings.corpus] if settings.corpus else []

    def begin(self, settings: Any, runtime: Runtime) -> None:
        super().begin(settings, runtime)
        self.device, self.corpus = runtime.device, Corpus(settings.corpus) if settings.corpus else None

    def examples(self, batch: Batch, refuse: Refuse, *, held_out: bool) -> Iterator[Columns]:
        """With no corpus, each question is asked of its own supports, and again of those of the whole batch."""
        labelled = []
        for record in batch.records:
            try:
                labelled.append((record, self._labels(record)))
            except RecordError as error:
                refuse(record.refuse(error))
        if not labelled:
            return
        records, labels = zip(*labelled, strict=True)
        questions = [record.query for record in records]
        for attempt, corpora in enumerate(self.training_corpora(records)):
            graphs = gather_graphs(questions, corpora)
            needed = np.stack([_needed(*each) for each in zip(graphs, corpora, labels, strict=True)])
            for index in np.flatnonzero(~needed.any(1)) if attempt == 0 else ():
                refuse(records[index].refuse(_NOT_GATHERED))
            counts = np.array(list(map(len, labels)), np.int32)
            columns = columns_of(graphs)
            columns.arrays.update(record_needed=needed, record_needed_count=counts)
            yield columns.take(np.flatnonzero(needed.any(1)))

    def training_corpora(self, records: Sequence[Record]) -> Iterator[list[Corpus]]:
        """A corpus for each record, as many times as its question is to be asked."""
        if self.corpus is not None:
            yield [self.corpus] * len(records)
            return
        yield [Corpus.of_passages(own_passages(record)) for record in records]
        pooled = {(passage.title, passage.text): None for record in records for passage in own_passages(record)}
        yield [Corpus.of_passages(Passage(f"pooled {n}", *pair, 0) for n, pair in enumerate(pooled))] * len(records)

    def _labels(self, record: Record) -> list[Label]:
        """A lone support needs no label."""
        if self.corpus is None and not record.supports:
            raise RecordError("no_supports", "the record has no supports; name its corpus with --set corpus=PATH")
        if labels := labels_of(record):
            own = {} if self.corpus else {p.document: Label(letters=letters_of(p.text)) for p in own_passages(record)}
            return [own.get(label.document or "", label) for label in labels]
        if len(record.supports) != 1:
            raise _UNLABELLED
        return [Label(letters=letters_of(record.supports[0]))]

    def loss(self, examples: Columns) -> tuple[Tensor, Tensor]:
        """Of each round: whether each passage is needed, and that each needed one outranks all that aren't."""
        columns = to_device(examples.arrays, self.device)
        logits = self.module(columns).float()
        needed = columns["record_needed"][:, : logits.shape[2]].bool()
        each = F.binary_cross_entropy_with_logits(logits, needed.float().expand_as(logits), reduction="none").sum(2)
        others = logits.masked_fill(needed, -1e4).logsumexp(2, keepdim=True)
        by_round = each + (F.softplus(others - logits) * needed).sum(2)
        best = logits[-1].topk(min(_RECALL_AT, logits.shape[2])).indices
        recall = needed.gather(1, best).sum(1) / columns["record_needed_count"]
        return by_round[-1] + 0.2 * by_round[:-1].sum(0) * self.module.training, recall.clamp(max=1)

    def probe(self, batch: Batch) -> tuple[Columns, Tensor]:
        corpora = [Corpus.of_passages(own_passages(record)) for record in batch.records]
        columns = columns_of(gather_graphs([record.query for record in batch.records], corpora))
        return columns, self._probabilities(columns).flatten()


def _needed(graph: Any, corpus: Corpus, labels: list[Label]) -> NDArray[np.uint8]:
    needed, by_text = np.zeros(MOST_GATHERED, np.uint8), any(label.letters for label in labels)
    for at, passage in enumerate(map(corpus.passage, graph["passages"][: graph["passage_count"]])):
        letters = letters_of(passage.text) if by_text else ""
        needed[at] = any(label.fits(passage.document, passage.title, letters) for label in labels)
    return needed


def _retrieved(hits: list[Hit], corpus: Corpus) -> list[Retrieved]:
    passages = []
    for number, score, via in hits:
        passage = corpus.passage(number)
        source = None if via is None else corpus.passage(via).document
        via_another = None if source == passage.document else source
        passages.append(Retrieved(passage.document, passage.title, passage.text, score, via_another))
    return passages
