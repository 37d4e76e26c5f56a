"""The `accurate` system: a graph model picks the evidence, and a pretrained T5 reads it."""

import json
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import Tensor, nn

from qagn import _core
from qagn.errors import ModelError, import_extra
from qagn.graph.builder import Batch
from qagn.models.config import Reranking
from qagn.models.groups import grouped
from qagn.models.layout import Layout, across_batch, level
from qagn.models.scorer import Scorer
from qagn.models.t5 import T5, from_hugging_face
from qagn.records.record import Record

_MOST_NAME_TOKENS, _MOST_QUERY_TOKENS = 24, 96


class Reranker(nn.Module):
    """Two methods, with the host's tokenising between them."""

    mixture: Tensor

    def __init__(self, graph: Scorer, reader: T5, config: Reranking) -> None:
        super().__init__()
        self.graph, self.reader = graph, reader
        self.register_buffer("mixture", torch.tensor([config.graph_weight, config.reader_weight]))

    @torch.jit.export
    def select(
        self, graphs: dict[str, Tensor], normalisers: Tensor | None = None
    ) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """As Scorer.explain, and how much each support is worth reading."""
        log_probabilities, node_scores, attention = self.graph.explain(graphs, normalisers)
        layout, supports = Layout(graphs), level(graphs, "support", "support_parent")
        is_candidate = torch.ones_like(layout.names.ids, dtype=torch.bool).index_fill_(0, layout.subjects, False)
        by_name = torch.zeros_like(layout.offered[:, 0]).masked_scatter(is_candidate, (log_probabilities / 2).exp())
        entities = grouped(across_batch(graphs["name_entity"], layout.names, layout.names.offsets), by_name.shape[0])
        # Each likely candidate shares itself out among its mentions.
        shares = (
            layout.mentions.spread(entities.sum(by_name.unsqueeze(1))[:, 0])
            * layout.mentions.log_softmax(node_scores).exp()
        )
        documents = grouped(
            across_batch(graphs["node_document"], layout.nodes, supports.offsets), supports.ids.shape[0]
        )
        is_home = supports.order - supports.spread(supports.offsets) == supports.spread(graphs["record_home"])
        linked = graphs["support_parent"] == supports.spread(graphs["record_home"])
        worth = documents.sum(shares.unsqueeze(1))[:, 0] * (1 + linked.float()) + 1000 * is_home
        return log_probabilities, node_scores, attention, worth

    @torch.jit.export
    def rescore(
        self, log_probabilities: Tensor, read: Tensor, prompt: Tensor, answers: Tensor, lengths: Tensor
    ) -> Tensor:
        """One record's final log-probabilities. `read` indexes the candidates whose tokens are in `answers`.

        The others are taken to read as badly as the worst of those.
        """
        scores = self.reader(prompt, answers, lengths)
        reading = scores.min().repeat(log_probabilities.shape[0]).index_copy(0, read, scores)
        return (self.mixture[0] * log_probabilities + self.mixture[1] * reading).log_softmax(0)

    @torch.jit.export
    def seen(self, record_fingerprint: Tensor) -> Tensor:
        return self.graph.seen(record_fingerprint)


def download(config: Reranking) -> tuple[T5, str]:
    """The pretrained reader and its tokenizer's JSON, from the Hugging Face cache, which is filled on first use."""
    hub = import_extra("huggingface_hub", "transformers")
    import_extra("tokenizers", "transformers")
    try:
        description, tokenizer, weights = (
            Path(hub.hf_hub_download(config.reader, name, revision=config.revision))
            for name in ("config.json", "tokenizer.json", "model.safetensors")
        )
    except Exception as error:  # the hub's own, or those of whichever HTTP library it uses
        raise ModelError(f"{config.reader} can't be fetched from Hugging Face ({error}); check the network") from error
    reader = from_hugging_face(json.loads(description.read_bytes()), safetensors.torch.load_file(weights))
    return reader, tokenizer.read_text("utf-8")


class Prompter:
    """Does the tokenising between a Reranker's two methods."""

    def __init__(self, config: Reranking, tokenizer_json: str) -> None:
        self._config, self.tokenizer = config, tokenizer_json
        self._tokenizer = import_extra("tokenizers", "transformers").Tokenizer.from_str(tokenizer_json)
        self._tokenizer.no_truncation()
        self._tokenizer.encode_special_tokens = True  # a "</s>" in a user's text stays text
        self._end = self._tokenizer.token_to_id("</s>")

    def run(self, module: Any, batch: Batch, graphs: dict[str, Tensor]) -> tuple[Tensor, Tensor, Tensor]:
        """As Scorer.explain."""
        log_probabilities, node_scores, attention, worth = module.select(graphs, graphs["node_normalisers"])
        by_record = log_probabilities.split((batch.graphs.sizes("name") - 1).tolist())
        worths = worth.cpu().split(batch.graphs.sizes("support").tolist())
        rescored = []
        for record, scores, support_worth in zip(batch.records, by_record, worths, strict=True):
            if len(scores) > 1:
                inputs = self.tokenise(record, scores.tolist(), support_worth.tolist())
                scores = module.rescore(scores, *(torch.tensor(ids, device=scores.device) for ids in inputs))
            rescored.append(scores)
        return torch.cat(rescored), node_scores, attention

    def tokenise(self, record: Record, scores: list[float], worth: list[float]) -> tuple[list[int], ...]:
        """The arguments of `rescore`. Nothing here depends on the order of the supports or the candidates."""
        names = [" ".join(name.lower().split()) for name in record.names]
        likeliest = sorted(range(len(names)), key=lambda c: (-round(scores[c], 4), names[c]))[: self._config.candidates]
        read = sorted((c for c in likeliest if scores[c] > -1e30), key=names.__getitem__)
        answers = [self._ids(names[c], _MOST_NAME_TOKENS) for c in read]
        chosen = sorted(range(len(worth)), key=lambda s: (-round(worth[s], 4), record.supports[s]))[
            : self._config.supports
        ]

        dash = self._ids("-", 9)
        prompt = self._ids("Information:", 9)
        for support in chosen:
            prompt += dash + self._ids(record.supports[support], self._config.support_tokens)
        prompt += self._ids(_instruction(record), _MOST_QUERY_TOKENS) + self._ids("Choices:", 9)
        prompt += [token for answer in answers for token in dash + answer]
        ended = [token for answer in answers for token in [*answer, self._end]]
        return read, [*prompt, self._end], ended, [len(answer) + 1 for answer in answers]

    def _ids(self, text: str, most: int) -> list[int]:
        ids: list[int] = self._tokenizer.encode(text[: 12 * most], add_special_tokens=False).ids[:most]
        return ids


def _instruction(record: Record) -> str:
    if record.is_question and _core.is_english(record.query):
        return f"Given the information above, choose the answer from the list below. {record.query}"
    relation, *subject = record.query.lower().split()
    return (
        "Given the information above, choose from the list below the object entity that exhibits the relation "
        f"'{relation.replace('_', ' ')}' with the subject '{' '.join(subject)}'."
    )
