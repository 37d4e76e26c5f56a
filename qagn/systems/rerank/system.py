"""A graph model's candidates, scored again by a pretrained language model."""

import json
from typing import Any

import safetensors.torch
import torch
from msgspec.structs import replace
from torch import Tensor, nn

from qagn.graph.batch import Batch
from qagn.layers.pretrained import fetch
from qagn.layers.scripting import inference, script
from qagn.layers.t5 import T5, from_hugging_face
from qagn.systems.candidates.choosing import Choosing
from qagn.systems.candidates.scorer import BASES, bases_by_route
from qagn.systems.rerank.prompter import Prompter
from qagn.systems.rerank.reranker import Reranker
from qagn.systems.saving import load_folder, locate
from qagn.systems.system import Runtime, Size

# A stated answer this likely stands. The language model, which has memories of its own, isn't asked.
_PLAINLY_STATED = 0.8


class RerankSystem(Choosing, kind="rerank"):
    class Config(Choosing.Config, frozen=True):
        base: str = "default"  # the graph model: a bundled name, or a training folder
        language_model: str = "google/flan-t5-base"
        revision: str = "7bcac572ce56db69c1ea7c8af255c5d7c9672fc2"
        supports: Size = 5  # that are read, the subject's own included
        support_tokens: Size = 110
        candidates: Size = 8
        graph_weight: float = 1.0
        language_model_weight: float = 1.0

    needs_text = True

    def restore(self, weights: dict[str, Tensor]) -> None:
        base = load_folder(locate(self.config.base))
        self.columns, self.config = base.columns, replace(self.config, coreference=base.config.coreference)
        language_model, tokenizer = download(self.config.language_model, self.config.revision)
        mixture = [self.config.graph_weight, self.config.language_model_weight]
        self.restore_export(Reranker(base.module, language_model, mixture).eval(), tokenizer)

    def exported(self) -> tuple[nn.Module, str]:
        return self.module, self.prompter.tokenizer

    def restore_export(self, module: Any, tokenizer: str) -> None:
        self.module, self.prompter = module, Prompter(self.config, tokenizer)

    def ready(self, runtime: Runtime) -> None:
        super().ready(runtime)
        self.precision = runtime.precision_for(wide=True)
        self.module = script(runtime.with_fast_maps(self.module, self.precision))

    def score_answers(self, prompt: str, answers: list[str]) -> list[float]:
        inputs = (torch.tensor(ids, device=self.device) for ids in self.prompter.tokenise_texts(prompt, answers))
        with inference():
            scores: list[float] = self.module.language_model(*inputs).tolist()
        return scores

    def score(self, batch: Batch, graphs: dict[str, Tensor]) -> tuple[Tensor, ...]:
        log_probabilities, node_scores, attention, bases, path_odds, worth = self._judge_and_select(graphs)
        counts = batch.columns.candidate_counts().tolist()
        settled = ((bases == BASES.index("stated")) & (log_probabilities.exp() >= _PLAINLY_STATED)).cpu().split(counts)
        worths = worth.cpu().split(batch.columns.sizes("support").tolist())
        rescored = []
        for record, scores, stated, support_worth in zip(
            batch.records, log_probabilities.split(counts), settled, worths, strict=True
        ):
            if len(scores) > 1 and not stated.any():
                inputs = self.prompter.tokenise(record, scores.tolist(), support_worth.tolist())
                scores = self.module.rescore(scores, *(torch.tensor(ids, device=scores.device) for ids in inputs))
            rescored.append(scores)
        return torch.cat(rescored), node_scores, attention, bases, path_odds

    def _judge_and_select(self, graphs: dict[str, Tensor]) -> tuple[Tensor, ...]:
        """An export of format 1 can only select."""
        if hasattr(self.module, "judge_and_select"):
            return tuple(self.module.judge_and_select(graphs, graphs.get("node_normalisers")))
        *explained, worth = self.module.select(graphs, graphs.get("node_normalisers"))
        return *explained, bases_by_route(graphs), torch.zeros(0), worth


def download(name: str, revision: str) -> tuple[T5, str]:
    """The pretrained model and its tokenizer's JSON, from the Hugging Face cache, which is filled on first use."""
    description, tokenizer, weights = fetch(name, revision)
    model = from_hugging_face(json.loads(description.read_bytes()), safetensors.torch.load_file(weights))
    return model, tokenizer.read_text("utf-8")
