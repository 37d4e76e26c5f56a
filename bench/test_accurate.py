import pytest
import torch
from torch.nn.utils.rnn import pad_sequence

from bench.programs import FLOATS, needs_download
from qagn.graph.batch import Batch
from qagn.layers.dense import accelerate
from qagn.layers.devices import CPU, to_device
from qagn.records.record import parse_record
from qagn.systems.rerank.language_model import replies
from qagn.systems.saving import load_folder, locate, read_manifest
from qagn.systems.system import Runtime

RECORDS = 2
GROUP = "`accurate`'s language model"


@pytest.fixture(scope="module")
def prompts(sample):
    config = read_manifest(locate("accurate")).architecture
    needs_download(config["language_model"], config["revision"], "accurate")
    ours, found = load_folder(locate("accurate")), []
    for record in sample[:RECORDS]:
        (batch,) = ours.built(Batch([parse_record(record, None, 0)]))
        scores, _, _, worth = ours.module.select(to_device(batch.columns.arrays, CPU))
        found.append(ours.prompter.choice_among(batch.records[0], scores.tolist(), worth.tolist())[1])
    return found


@pytest.mark.parametrize("precision", ["auto", FLOATS])
def test_qagn(measure, prompts, precision):
    (ours := load_folder(locate("accurate"))).ready(Runtime(precision=precision))
    model = ours.module.language_model
    measure(GROUP, f"qagn, {ours.precision}", lambda: replies(model, prompts, CPU), items=RECORDS, rounds=1, warm=False)


def test_transformers(measure, prompts):
    """With qagn's float kernels and prompts. It encodes each once, and decodes its candidates together."""
    transformers, config = pytest.importorskip("transformers"), read_manifest(locate("accurate")).architecture
    model = transformers.T5ForConditionalGeneration
    peer = model.from_pretrained(config["language_model"], revision=config["revision"]).eval()
    accelerate(peer, CPU, getattr(torch, FLOATS))

    @torch.inference_mode()
    def work():
        for prompt in prompts:  # on a CPU, padding such long prompts into one batch only adds work
            labels = pad_sequence(list(map(torch.tensor, prompt.answers)), True, -100)
            memory = peer.encoder(torch.tensor([prompt.tokens])).last_hidden_state.expand(len(labels), -1, -1)
            logits = peer(encoder_outputs=(memory,), labels=labels, use_cache=False).logits
            torch.nn.functional.cross_entropy(logits.transpose(1, 2), labels, reduction="none").sum(1)

    measure(GROUP, f"transformers, {FLOATS}", work, items=RECORDS, rounds=1, warm=False)
