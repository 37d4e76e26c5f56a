"""qagn's ELMo beside allennlp's, at the published size with random weights. `make elmo-peer` runs it.

usage: python -m bench.elmo_peer QUESTIONS.jsonl
"""

import json
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import torch
from allennlp.modules.elmo import _ElmoBiLm, batch_to_ids

from qagn.encoders.elmo import ElmoTokenizer, load_elmo
from qagn.layers.dense import accelerate
from tests.encoders import tiny

SUPPORTS = 32  # one batch, as allennlp's users sort and batch them


def timed(work):
    start = time.perf_counter()
    return work(), time.perf_counter() - start


@torch.inference_mode()
def main(path):
    tokenizer = ElmoTokenizer()
    texts = [text for line in Path(path).read_bytes().splitlines() for text in json.loads(line)["supports"]]
    texts = sorted(set(texts), key=lambda text: (len(text), text))
    texts = texts[len(texts) // 2 :][:SUPPORTS]
    words = sorted(([text[a:b] for a, b in tokenizer.split(text)[1].tolist()] for text in texts), key=len, reverse=True)
    rows = [torch.tensor(np.concatenate([tokenizer.prefix, tokenizer.ids_of(w), tokenizer.suffix])) for w in words]
    inputs = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True), torch.tensor(list(map(len, rows)))

    with tempfile.TemporaryDirectory() as folder:
        files = [tiny.elmo(Path(folder), tiny.FULL_SIZE) / "options.json", Path(folder, "weights.hdf5")]
        peer = _ElmoBiLm(*map(str, files)).eval()
        ours = {dtype: load_elmo(*files) for dtype in (torch.float32, torch.bfloat16)}
    peer(batch_to_ids([["warm"]]))
    peer._elmo_lstm.reset_states()
    expected, peer_seconds = timed(lambda: peer(batch_to_ids(words)))
    print(f"allennlp: {sum(map(len, words)) / peer_seconds:,.0f} tokens/s")
    for dtype, elmo in ours.items():
        accelerate(elmo, torch.device("cpu"), dtype)
        elmo(inputs[0][:, :3], inputs[1].clamp(max=3))
        found, seconds = timed(lambda elmo=elmo: elmo(*inputs))
        error = float((found - torch.cat(expected["activations"], 2))[expected["mask"]].abs().max())
        print(f"qagn in {dtype}: {peer_seconds / seconds:.2f}x as fast, largest difference {error:.1e}")
        assert dtype != torch.float32 or error < 1e-4


if __name__ == "__main__":
    main(sys.argv[1])
