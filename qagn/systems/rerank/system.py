"""A graph model's candidates, scored again by a pretrained language model."""

import functools
import json
from collections.abc import Iterator, Sequence
from typing import Any

import safetensors.torch
import torch
from msgspec.structs import replace
from torch import Tensor, nn

from qagn.graph.batch import Batch
from qagn.layers.int16 import quantise
from qagn.layers.pretrained import fetch
from qagn.layers.scripting import script
from qagn.layers.t5 import T5, from_hugging_face
from qagn.records.record import Record
from qagn.systems.advice import Advice, Adviser
from qagn.systems.candidates.choosing import Choosing
from qagn.systems.candidates.scorer import BASES, bases_by_route
from qagn.systems.rerank.language_model import replies
from qagn.systems.rerank.prompter import Prompter
from qagn.systems.rerank.reranker import Reranker
from qagn.systems.saving import load_folder, locate
from qagn.systems.system import Runtime, Size

# A stated answer this likely stands. The language model, which has memories of its own, isn't asked.
_PLAINLY_STATED = 0.8
_MOST_WRITTEN = 20  # tokens


class RerankSystem(Choosing, kind="rerank"):
    class Config(Choosing.Config, frozen=True):
        base: str = "default"  # the graph model: a bundled name, or a training folder
        language_model: str = "google/flan-t5-base"
        revision: str = "7bcac572ce56db69c1ea7c8af255c5d7c9672fc2"
        supports: Size = 5  # that are read, the subject's own included
        support_tokens: Size = 110
        by_sentence: bool = False  # the best support gets twice the tokens, and the others only sentences with a name
        candidates: Size = 8
        sure: float = 1.0  # an answer of the graph's that is likelier than this stands
        graph_weight: float = 1.0
        language_model_weight: float = 1.0
        calibration: tuple[float, float] = (1.0, 0.0)  # of the extractor's answers that it reads again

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
        if isinstance(self.module, Reranker) and runtime.takes_int16:
            self.precision = "int16"
            quantise(self.module.language_model)
            runtime.with_fast_maps(self.module, "float32").set_submodule("graph", script(self.module.graph))
        else:
            self.module = script(runtime.with_fast_maps(self.module, self.precision))
        if hasattr(self.module, "mix"):  # an export of format 1 can only rescore
            self.adviser = Adviser(self._advise, self.config.calibration)

    def _advise(self, asked: Sequence[tuple[str, list[str]]]) -> list[Advice]:
        prompts = [self.prompter.prompt_of(*pair) for pair in asked]
        return [
            Advice(reply.scores, self.prompter.text_of(reply.written), reply.written_score)
            for reply in replies(self.module.language_model, prompts, self.device, _MOST_WRITTEN)
        ]

    def score(self, batch: Batch, graphs: dict[str, Tensor]) -> tuple[Tensor, ...]:
        log_probabilities, node_scores, attention, bases, path_odds, worth = self._judge_and_select(graphs)
        least = torch.where(bases == BASES.index("stated"), _PLAINLY_STATED, self.config.sure)
        counts = batch.columns.candidate_counts().tolist()
        scores = list(log_probabilities.split(counts))
        settled = (log_probabilities.exp() > least).cpu().split(counts)
        on_cpu = log_probabilities.cpu().split(counts)
        worths = worth.cpu().split(batch.columns.sizes("support").tolist())
        doubtful = [n for n, count in enumerate(counts) if count > 1 and not settled[n].any()]
        asked = [(batch.records[n], on_cpu[n].tolist(), worths[n].tolist()) for n in doubtful]
        for number, rescored in zip(doubtful, self._rescored(asked, [scores[n] for n in doubtful]), strict=True):
            scores[number] = rescored
        return torch.cat(scores), node_scores, attention, bases, path_odds

    def _rescored(self, asked: list[tuple[Record, list[float], list[float]]], scores: list[Tensor]) -> Iterator[Tensor]:
        on_device = functools.partial(torch.tensor, device=self.device)
        if not hasattr(self.module, "mix"):
            for one, own_scores in zip(asked, scores, strict=True):
                yield self.module.rescore(own_scores, *map(on_device, self.prompter.tokenise(*one)))
            return
        choices = [self.prompter.choice_among(*one) for one in asked]
        found = replies(self.module.language_model, [prompt for _, prompt in choices], self.device)
        for (read, _), reply, own_scores in zip(choices, found, scores, strict=True):
            yield self.module.mix(own_scores, on_device(read), on_device(reply.scores))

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
