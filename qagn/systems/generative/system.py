"""The generative reader, MHPGM+NOIC. It writes an answer, or ranks candidates by how likely it is to write them."""

import functools
import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import torch
from msgspec.structs import replace
from torch import Tensor, nn

from qagn.encoders.static import WordTable
from qagn.errors import ConfigError, RecordError
from qagn.graph.batch import Batch
from qagn.graph.builder import build_batches
from qagn.graph.columns import Columns
from qagn.layers.devices import CPU, to_device
from qagn.layers.fitted import seen_in_training
from qagn.layers.layout import rows_of
from qagn.layers.scripting import inference
from qagn.records.record import Refusal
from qagn.records.rows import Answer, Evidence, Ranked
from qagn.systems.candidates.ranking import NO_SCORE, rank, rounded_probabilities
from qagn.systems.encoded import Encoded
from qagn.systems.generative.conceptnet import read_conceptnet
from qagn.systems.generative.config import GenerativeConfig, GenerativeTraining
from qagn.systems.generative.excerpts import Excerpts
from qagn.systems.generative.mhpgm import Generator
from qagn.systems.generative.numberbatch import vector_width
from qagn.systems.generative.paths import PathFinder
from qagn.systems.generative.references import References, start_from_numberbatch
from qagn.systems.generative.vocabulary import keep_conceptnet, kept_conceptnet
from qagn.systems.generative.writing import Writer
from qagn.systems.system import Options, Refuse, Runtime

if TYPE_CHECKING:
    from qagn.graph.column_file import ColumnFile

_NO_SUPPORTS = RecordError("no_supports", 'the record has no "supports" to write an answer from')
_MOST_OTHER_PATHS = 4096


class GenerativeSystem(Encoded, kind="mhpgm"):
    Config: Any = GenerativeConfig
    Training: Any = GenerativeTraining
    PRESETS: ClassVar = {"mhpgm": {}, "mhpgm-noic": {"commonsense": "grounded"}}
    FIRST_RUN_SETTINGS = (*Encoded.FIRST_RUN_SETTINGS, "conceptnet", "numberbatch")
    columns: Sequence[str] = ("name_offsets", "name_entity", "name_leads", "record_fingerprint", "record_question")
    needs_candidates = tells_silence = _new = False
    chunk_scale, device = 1 / 4, CPU

    def build(self) -> nn.Module:
        return Generator(self.config, WordTable.load(self.words) if self.config.encoder == "static" else None)

    @functools.cached_property
    def excerpts(self) -> Excerpts:
        config, paths = self.config, None
        if config.commonsense != "none":
            longest = 2 if config.commonsense == "single-hop" else 5
            paths = PathFinder(kept_conceptnet(self.module.network.commonsense), longest=longest)
        return Excerpts(
            self.contextual, paths, context_tokens=config.context_tokens, answer_tokens=config.answer_tokens
        )

    def built(self, batch: Batch) -> Iterator[Batch]:
        """The builder is shown no supports: it only tells which candidates are alike."""
        records = iter(batch.records)
        for names in build_batches([replace(record, supports=(), chains=None) for record in batch.records], ()):
            pairs = zip(names.entries, records, strict=False)
            part = Batch([entry if isinstance(entry, Refusal) else record for entry, record in pairs], names.columns)
            if part.records:
                part.columns.arrays |= self.excerpts.columns(part)
            yield part

    def ready(self, runtime: Runtime) -> None:
        self.device, self.precision = runtime.device, runtime.precision_for(wide=self.config.width >= 256)
        super().ready(runtime)
        self._writer = Writer(self.module, self.config.beam)

    def probe(self, batch: Batch) -> tuple[Columns, Tensor]:
        (built,) = self.built(batch)
        with inference():
            return Columns({}), self.module(to_device(built.columns.arrays, CPU)).exp()

    def answer(self, batch: Batch, options: Options) -> list[Answer | Refusal]:
        return [answer for built in self.built(batch) for answer in built.in_place(self._answers(built, options))]

    def _answers(self, batch: Batch, options: Options) -> Iterator[Answer | Refusal]:
        with inference():
            tensors = to_device(batch.columns.arrays, self.device)
            _, rankings = rank(batch, self.module(tensors).cpu().numpy(), options.top_k)
            beams, seen = self._writer.write(batch, tensors), seen_in_training(self.module, tensors, self.columns)
        for index, (record, ranking) in enumerate(zip(batch.records, rankings, strict=True)):
            if beam := beams.get(index, [])[: options.top_k]:
                probabilities = rounded_probabilities(np.array([written.log_probability for written in beam]))
                ranking = [Ranked(written.text, p) for written, p in zip(beam, probabilities, strict=True)]
            elif not (ranking and ranking[0].probability > 0):
                yield record.refuse(NO_SCORE if record.names or record.supports else _NO_SUPPORTS)
                continue
            answer = Answer(ranking, seen[index], basis="inferred" if beam and beam[0].copied else "guessed")
            if options.explain:
                answer.evidence = [Evidence.at(record, *span) for span in (beam[0].copied if beam else ())]
                if self.excerpts.paths and self.config.commonsense != "random":
                    answer.paths = self.excerpts.paths.spell(batch.columns.slice(index, index + 1)["path_steps"])
            yield answer

    def files(self, settings: GenerativeTraining) -> list[str]:
        return list(filter(None, [settings.conceptnet, settings.numberbatch]))

    def create(self, settings: GenerativeTraining) -> None:
        if self.config.commonsense != "none" and not settings.conceptnet:
            raise ConfigError("NOIC needs ConceptNet; name your copy with --set conceptnet=FILE")
        if self.config.commonsense == "none" and settings.conceptnet:
            raise ConfigError("--set conceptnet: this model has no commonsense to use it for; use --preset mhpgm-noic")
        if settings.numberbatch:
            self.config = replace(self.config, embedding_width=vector_width(settings.numberbatch))
        super().create(settings)
        if settings.conceptnet:
            keep_conceptnet(self.module.network.commonsense, read_conceptnet(settings.conceptnet))
        self._new = True

    def begin(self, settings: GenerativeTraining, runtime: Runtime) -> None:
        self.precision = runtime.precision_for(wide=settings.bfloat16)
        super().begin(settings, runtime)
        self._references = References(self.excerpts)

    def examples(self, batch: Batch, refuse: Refuse, *, held_out: bool) -> Iterator[Columns]:
        for built in self.built(batch):
            for refusal in built.refusals:
                refuse(refusal)
            if built.records:
                yield self._references.label(built, refuse, counting=not held_out)

    def prepare(self, train: "ColumnFile", held_out: "ColumnFile") -> None:
        self.module.remember(train)
        self.module.remember(held_out)
        if not self._new:
            return
        network = self.module.network
        self._references.assign(network.decoder.vocabulary, network.decoder.written)
        if self.settings.numberbatch:
            start_from_numberbatch(network.decoder.vocabulary, self.settings.numberbatch)
        if self.config.commonsense == "random":
            paths = np.random.default_rng(self.settings.seed).permutation(train.column("path_words"))
            network.commonsense.others = torch.from_numpy(paths[:_MOST_OTHER_PATHS].copy())

    def loss(self, examples: Columns) -> tuple[Tensor, Tensor]:
        """An answer counts as right where its references' probability is over a half."""
        network, device = self.module.network, self.runtime.device
        tensors, records = to_device(examples.arrays, device), torch.arange(len(examples), device=device)
        rows, real = rows_of(tensors, "answer", records)
        written = network.decoder(network.read(tensors, records), tensors["answer_words"][rows] * real[..., None])
        nll = -written.masked_fill(~real, -torch.inf).logsumexp(1)
        return nll, nll.detach() < math.log(2)
