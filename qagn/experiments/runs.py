"""Trains and scores each system. A finished run is kept, so the experiments go on from wherever they stopped."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec
import torch

from qagn.encoders.catalogue import encoder_name, ready_encoder
from qagn.evaluation.outcomes import Outcome, Pairing
from qagn.graph.source import is_store
from qagn.graph.store import GraphStore
from qagn.graph.store_job import build_store
from qagn.prediction.job import Job
from qagn.prediction.predictor import Predictor
from qagn.records.atomic import replacing
from qagn.records.files import StrPath
from qagn.records.progress import Progress
from qagn.records.workspace import job_identity
from qagn.systems.saving import METRICS
from qagn.systems.system import Options
from qagn.training.presets import configure
from qagn.training.run import train

BASELINES = ("random", "max-mention", "majority", "bidaf")
MAIN = ("entity-rgcn", "pos-qagn-early", "pos-qagn-late")
ABLATIONS = ("no-attention-early", "no-attention-late", "no-positions")
_WHOLE_RANKING = 1_000_000


class Run(msgspec.Struct):
    identity: str | None
    system: str
    seed: int
    train_nll: float  # averaged over the best epoch, with dropout on
    train_accuracy: float
    epochs: int
    epoch_seconds: float
    valid: list[Outcome]
    test: list[Outcome]


@dataclass(frozen=True, kw_only=True)
class Experiments:
    folder: Path
    encoder: str
    settings: Sequence[str]  # KEY=VALUE, for the graph models
    device: torch.device
    progress: Progress

    def store(self, split: str, source: StrPath) -> Path:
        """The split as a store with the encoder's vectors, which every run then shares."""
        contextual = self.encoder != "static"
        if is_store(source):
            with GraphStore(source) as given:
                if not contextual or given.encoder == encoder_name(self.encoder):
                    return Path(source)
        path, stamp = self.folder / f"{split}.h5", self.folder / f"{split}.source"
        identity = job_identity([source], encoder_name(self.encoder))
        if not (path.exists() and stamp.exists() and stamp.read_text() == identity):
            stamp.unlink(missing_ok=True)
            self.progress.note(f"building {path}")
            encoder = ready_encoder(self.encoder, self.device, "auto") if contextual else None
            build_store([source], path, encoder=encoder, progress=self.progress)
            stamp.write_text(str(identity))
        return path

    def model_folder(self, system: str, seed: int) -> Path:
        return self.folder / "runs" / f"{system}-{seed}"

    def run(self, system: str, seed: int, stores: dict[str, Path]) -> Run:
        graph_settings = [f"encoder={self.encoder}", "paper_filter=true", *self.settings]
        config = configure(system, [f"seed={seed}", *([] if system in BASELINES else graph_settings)])
        identity = job_identity([*stores.values()], config[0].kind, config[0].config, config[1])
        folder = self.model_folder(system, seed)
        with contextlib.suppress(FileNotFoundError, msgspec.DecodeError):
            if (kept := msgspec.msgpack.decode((folder / "run.msgpack").read_bytes(), type=Run)).identity == identity:
                return kept

        self.progress.note(f"training {system}, seed {seed}")
        files = [stores["train"]], [stores["valid"]], folder
        train(*files, *config, overwrite=True, device=self.device, progress=self.progress)
        metrics = list(map(msgspec.json.decode, (folder / METRICS).read_bytes().splitlines()))
        best = min(metrics, key=lambda epoch: epoch["valid_nll"]) if config[1].patience else metrics[-1]
        seconds = sum(epoch["seconds"] for epoch in metrics) / len(metrics)
        predictor = self.predictor(system, seed)
        valid, test = (_score(predictor, stores[split], folder / f"{split}.jsonl") for split in ("valid", "test"))
        run = Run(identity, system, seed, best["train_nll"], best["train_accuracy"], len(metrics), seconds, valid, test)
        with replacing(folder / "run.msgpack") as draft:
            draft.write_bytes(msgspec.msgpack.encode(run))
        return run

    def predictor(self, system: str, seed: int) -> Predictor:
        return Predictor.load(
            self.model_folder(system, seed), str(self.device), precision="float32", threads=torch.get_num_threads()
        )


def _score(predictor: Predictor, store: Path, rows: Path) -> list[Outcome]:
    Job(inputs=[store], output=rows, options=Options(top_k=_WHOLE_RANKING)).run(predictor)
    return [outcome for _, _, outcome in Pairing(rows, store)]
