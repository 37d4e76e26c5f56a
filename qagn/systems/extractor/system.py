"""Answers a record that has no candidates with a span of its passages, or yes or no, or says that they are silent."""

import functools
import json
from collections.abc import Iterator
from typing import Any

import numpy as np
import safetensors.torch
import torch
from torch import Tensor, nn

from qagn.errors import ModelError, RecordError
from qagn.graph.batch import Batch
from qagn.graph.columns import Columns, offsets_of
from qagn.layers.devices import CPU
from qagn.layers.int16 import int16_products, quantise
from qagn.layers.pretrained import fetch
from qagn.layers.scripting import script
from qagn.records.record import Record, Refusal
from qagn.records.rows import Answer
from qagn.systems.advice import Adviser
from qagn.systems.extractor.answers import Scalings, answer_of, chance_of
from qagn.systems.extractor.consulting import REREAD, advised, second_plan
from qagn.systems.extractor.examples import labelled_window
from qagn.systems.extractor.hops import Finding, Read
from qagn.systems.extractor.known import KnownObjects, among_candidates
from qagn.systems.extractor.library import Library
from qagn.systems.extractor.network import SpanNetwork
from qagn.systems.extractor.planning import plan_for
from qagn.systems.extractor.reader import columns_of, read_all, run, sample_window, tokenizer_of
from qagn.systems.extractor.readings import Reading
from qagn.systems.extractor.roberta import from_hugging_face
from qagn.systems.extractor.scheduling import carry_out
from qagn.systems.extractor.shelf import Shelf
from qagn.systems.extractor.windows import Window
from qagn.systems.system import Count, Exportable, Options, Rate, Refuse, Runtime, Size, Trainable

_MOST_QUESTION_CHARACTERS = 2000
_SURE = 0.85  # an answer this likely is not put to an adviser
_TOO_LONG = RecordError("too_large", f"the question is over {_MOST_QUESTION_CHARACTERS} characters; shorten it")


class Adapter(nn.ParameterDict):
    """The network's trained parameters, which are all that a folder keeps."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__({name.replace(".", "/"): p for name, p in network.named_parameters() if p.requires_grad})


class Extractor(Trainable, Exportable, kind="extractor"):
    class Config(Trainable.Config, frozen=True):
        base: str = "deepset/tinyroberta-squad2"  # a RoBERTa for question answering: its name on the hub, or a folder
        revision: str = "12b287c9df677e28b07f0a023850dba68c997dbf"
        rank: Size = 32
        adapted_layers: Size = 5  # from the top
        calibration: dict[str, tuple[float, float]] = {}  # noqa: RUF012 (msgspec copies it)

    class Training(Trainable.Training, frozen=True):
        epochs: Size = 2
        patience: Count = 1
        batch_size: Size = 16
        learning_rate: Rate = 5e-4
        weight_decay: Rate = 0.0

    FIRST_RUN_SETTINGS = ("base", "revision", "rank", "adapted_layers")
    needs_candidates, searches_corpus = False, True
    chunk_scale = 1 / 16
    network: Any
    adviser: Adviser | None = None

    def build(self) -> nn.Module:
        description, tokenizer, weights = fetch(self.config.base, self.config.revision)
        shape = json.loads(description.read_bytes())
        if "RobertaForQuestionAnswering" not in shape.get("architectures", ()):
            raise ModelError(f"{self.config.base}: expected a RoBERTa that was trained for question answering")
        encoder = from_hugging_face(shape, safetensors.torch.load_file(weights))
        encoder.adapt(self.config.rank, self.config.adapted_layers)
        self._hold(SpanNetwork(encoder), tokenizer.read_text("utf-8"))
        return Adapter(self.network)

    def _hold(self, network: Any, tokenizer: str) -> None:
        self.network, self.tokenizer, self._description = network, tokenizer_of(tokenizer), tokenizer

    def ready(self, runtime: Runtime) -> None:
        self.device, self.precision = runtime.device, runtime.precision_for(wide=True)
        if isinstance(self.network, SpanNetwork):
            self.network.encoder.merge()
        if isinstance(self.network, SpanNetwork) and runtime.takes_int16:
            self.precision = "int16"
            quantise(self.network.encoder.layers)
        else:
            self.network = script(runtime.with_fast_maps(self.network, self.precision))
        self.library, self._known = Library(runtime), KnownObjects(runtime.facts)

    def answer(self, batch: Batch, options: Options) -> list[Answer | Refusal]:
        asked = Batch([r.refuse(_TOO_LONG) if len(r.query) > _MOST_QUESTION_CHARACTERS else r for r in batch.records])
        (shelves, findings), scalings = self.find(asked.records), self.scalings
        return asked.in_place(
            answer_of(finding, record, shelf, scalings, options)
            for finding, record, shelf in zip(findings, asked.records, shelves, strict=True)
        )

    def find(self, records: list[Record]) -> tuple[list[Shelf], list[Finding]]:
        shelves = self.library.shelves(records)
        for record, shelf in zip(records, shelves, strict=True):
            shelf.known = self._known.keys_of(record.relation)
        plans = [plan_for(record, shelf) for record, shelf in zip(records, shelves, strict=True)]
        readings: dict[Read, Reading] = {}
        findings = carry_out(plans, shelves, self.library.search, functools.partial(self.read, readings))
        if self.adviser:
            advised_read = functools.partial(self.read, readings, adviser=self.adviser)
            scalings = self.scalings
            unsure = [n for n, found in enumerate(findings) if found.is_a_guess or chance_of(found, scalings) < _SURE]
            plans = [second_plan(records[n], shelves[n], findings[n]) for n in unsure]
            again = carry_out(plans, [shelves[n] for n in unsure], self.library.search, advised_read)
            for number, found in zip(unsure, again, strict=True):
                findings[number] = found
        return shelves, [
            among_candidates(found, r.names) if r.names else self._known.applied(found, r.relation)
            for found, r in zip(findings, records, strict=True)
        ]

    def read(self, known: dict[Read, Reading], reads: list[Read], adviser: Adviser | None = None) -> list[Reading]:
        """`known` holds the network's own readings so far, and gains these."""
        windows = {read: Window(self.tokenizer, *read) for read in reads}
        new = [read for read in reads if read not in known]
        known.update(zip(new, read_all(self.network, [windows[read] for read in new], self.device), strict=True))
        readings = [known[read] for read in reads]
        return advised(list(windows.values()), readings, adviser) if adviser else readings

    @property
    def scalings(self) -> Scalings:
        return dict(self.config.calibration) | ({REREAD: self.adviser.calibration} if self.adviser else {})

    def begin(self, settings: Any, runtime: Runtime) -> None:
        super().begin(settings, runtime)
        self.network.to(runtime.device)

    def examples(self, batch: Batch, refuse: Refuse, *, held_out: bool) -> Iterator[Columns]:
        labelled = []
        for record in batch.records:
            try:
                labelled.append(labelled_window(record, self.tokenizer))
            except RecordError as error:
                refuse(record.refuse(error))
        if labelled:
            windows, right = zip(*labelled, strict=True)
            outcomes = {
                "outcome_offsets": offsets_of(np.array(list(map(len, right)))),
                "outcome_number": np.concatenate(right).astype(np.int32),
            }
            yield Columns(columns_of(windows).arrays | outcomes)

    def loss(self, examples: Columns) -> tuple[Tensor, Tensor]:
        """An answer may stand in several places, and any of them will do."""
        with int16_products(self.network, self.runtime.device):  # the loop sees only the narrow adapter
            log_probabilities = run(self.network, examples, self.runtime.device)
        is_right = torch.zeros_like(log_probabilities, dtype=torch.bool)
        is_right[np.repeat(np.arange(len(examples)), examples.sizes("outcome")), examples["outcome_number"]] = True
        nll = -log_probabilities.masked_fill(~is_right, -torch.inf).logsumexp(1)
        return nll, is_right.gather(1, log_probabilities.argmax(1, keepdim=True))[:, 0]

    def exported(self) -> tuple[nn.Module, str]:
        self.network.encoder.merge()
        return self.network.requires_grad_(False).eval(), self._description

    def restore_export(self, module: Any, tokenizer: str) -> None:
        self.module = module
        self._hold(module, tokenizer)

    @torch.no_grad()
    def probe(self, batch: Batch) -> tuple[Columns, Tensor]:
        sample = columns_of([sample_window(self.tokenizer)])
        return sample, run(self.module, sample, CPU)[0].exp()
