"""Answers a graph store with an exported model, and needs only torch and h5py.

usage: python host.py model.pt graphs.h5 [DEVICE] > answers.jsonl
"""

import itertools
import json
import sys
from collections.abc import Iterator
from typing import Any

import h5py
import torch

MODEL_FORMAT, STORE_FORMAT = 2, 1
BATCH = 128
BASES = ("guessed", "inferred", "stated")


def load(path: str, device: str) -> tuple[Any, dict[str, Any], list[str]]:
    """The model, its manifest and the columns that it takes, once it has repeated the answers stored with it."""
    files = {"manifest.json": "", "checks.json": ""}
    model = torch.jit.load(path, map_location=device, _extra_files=files)
    manifest, checks = (json.loads(text) for text in files.values())
    if manifest["format_version"] > MODEL_FORMAT or manifest["needs_text"]:
        sys.exit(f"{path}: this host serves only static-vector models of format version {MODEL_FORMAT} or earlier")
    graphs = {
        name: torch.tensor(column["values"], dtype=getattr(torch, column["dtype"]), device=device).view(column["shape"])
        for name, column in checks["graphs"].items()
    }
    if not torch.allclose(model(graphs).exp().cpu(), torch.tensor(checks["probabilities"]), rtol=0, atol=1e-3):
        sys.exit(f"{path}: the model no longer gives the answers that it gave when it was exported")
    return model, manifest, list(graphs)


def read(store: dict[str, h5py.Dataset], columns: list[str], start: int, stop: int) -> dict[str, torch.Tensor]:
    """A column's name starts with its level, whose offsets say which rows belong to which record."""
    batch = {}
    for name in columns:
        level = name.partition("_")[0]
        offsets: Any = range(start, stop + 1) if level == "record" else store[f"{level}_offsets"][start : stop + 1]
        values = offsets - offsets[0] if name.endswith("_offsets") else store[name][offsets[0] : offsets[-1]]
        batch[name] = torch.from_numpy(values)
    return batch


def answer(model_path: str, store_path: str, device: str = "cpu") -> Iterator[dict[str, Any]]:
    model, manifest, columns = load(model_path, device)
    with h5py.File(store_path, "r", locking=False) as file:
        built = [file.attrs[name] for name in ("format_version", "coreference")]
        if built != [STORE_FORMAT, manifest["architecture"]["coreference"]] or not set(columns) <= set(file):
            sys.exit(f"{store_path}: its graphs aren't those that {model_path} needs; build the store again")
        store = dict(file.items())
        count = len(store["json_offsets"]) - 1
        for start in range(0, count, BATCH):
            batch = read(store, [*columns, "json_offsets", "json_bytes"], start, min(start + BATCH, count))
            texts = batch.pop("json_bytes").tensor_split(batch.pop("json_offsets")[1:-1])
            graphs = {name: values.to(device) for name, values in batch.items()}
            judged = (getattr(model, "judge", None) or model.explain)(graphs, graphs["node_normalisers"])
            probabilities, bases = judged[0].exp().cpu(), iter(judged[3].tolist() if len(judged) > 3 else ())
            candidates = (batch["name_offsets"].diff() - 1).tolist()  # a record's last name is its subject
            for text, scores in zip(texts, probabilities.split(candidates), strict=True):
                record = json.loads(text.numpy().tobytes(), strict=False)
                record_id = record.get("id", record.get("_id"))
                own_bases = list(itertools.islice(bases, len(scores)))  # an export of format 1 gives none
                if len(scores):
                    best = int(scores.argmax())
                    row = {"id": record_id, "answer": record["candidates"][best], "probability": float(scores[best])}
                    yield row | {"basis": BASES[own_bases[best]]} if own_bases else row
                else:
                    yield {"id": record_id, "code": "no_candidates", "error": 'the record has no "candidates"'}


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    with torch.inference_mode(), torch.jit.optimized_execution(False):
        for row in answer(*sys.argv[1:]):
            print(json.dumps(row))
