import pytest
import torch

import qagn
from bench.programs import needs_download
from qagn.graph.batch import Batch
from qagn.layers.dense import accelerate, has_bfloat16
from qagn.layers.devices import CPU, to_device
from qagn.records.record import parse_record
from qagn.systems.saving import load_folder, locate, read_manifest

RECORDS = 3


@pytest.mark.parametrize("system", ["qagn", "transformers"])
@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_scoring_the_same_candidates(measure, sample, system, precision):
    """The peer has qagn's kernels and prompt. It encodes that once, and decodes the candidates together."""
    transformers, config = pytest.importorskip("transformers"), read_manifest(locate("accurate")).architecture
    needs_download(config["language_model"], config["revision"], "accurate")
    if precision == "bfloat16" and not has_bfloat16(CPU):
        pytest.skip("this processor has no bfloat16")
    records = sample[:RECORDS]
    if system == "qagn":
        predictor = qagn.Predictor.load("accurate", "cpu", precision=precision)

        def work():
            for record in records:
                next(predictor.predict([record]))

    else:
        ours, inputs = load_folder(locate("accurate")), []
        for record in records:
            (batch,) = ours.built(Batch([parse_record(record, None, 0)]))
            scores, _, _, worth = ours.module.select(to_device(batch.columns.arrays, CPU))
            _, prompt, answers, lengths = ours.prompter.tokenise(batch.records[0], scores.tolist(), worth.tolist())
            labels = torch.nn.utils.rnn.pad_sequence(torch.tensor(answers).split(lengths), True, -100)
            inputs.append((torch.tensor([prompt]), labels))
        model = transformers.T5ForConditionalGeneration
        peer = model.from_pretrained(config["language_model"], revision=config["revision"]).eval()
        accelerate(peer, CPU, getattr(torch, precision))

        @torch.inference_mode()
        def work():
            for prompt, labels in inputs:
                memory = peer.encoder(prompt).last_hidden_state.expand(len(labels), -1, -1)
                logits = peer(encoder_outputs=(memory,), labels=labels, use_cache=False).logits
                torch.nn.functional.cross_entropy(logits.transpose(1, 2), labels, reduction="none").sum(1)

    measure(f"`accurate`, one record a call, {precision}", system, work, items=RECORDS, rounds=1)
