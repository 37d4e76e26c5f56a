import pytest
import torch

import qagn
from bench.programs import needs_download
from qagn.graph.builder import build_batches
from qagn.models.config import Reranking
from qagn.models.model import load_eager, to_device
from qagn.models.saving import locate
from qagn.records.record import parse_record

RECORDS = 6


@pytest.mark.parametrize("system", ["qagn auto", "qagn float32", "transformers"])
def test_scoring_the_same_candidates(measure, sample, system):
    """The peer is given the same prompt's tokens, encodes them once, and decodes the candidates as one batch."""
    transformers, config = pytest.importorskip("transformers"), Reranking()
    needs_download(config.reader, config.revision, "accurate")
    records = sample[:RECORDS]
    if system != "transformers":
        predictor = qagn.Predictor.load("accurate", "cpu", precision=system.split()[1])

        def work():
            for record in records:
                next(predictor.predict([record]))

    else:
        ours, inputs = load_eager(locate("accurate")), []
        for record in records:
            (batch,) = build_batches([parse_record(record, None, 0)])
            scores, _, _, worth = ours.module.select(to_device(batch.graphs.columns, torch.device("cpu")))
            _, prompt, answers, lengths = ours.prompter.tokenise(batch.records[0], scores.tolist(), worth.tolist())
            labels = torch.nn.utils.rnn.pad_sequence(torch.tensor(answers).split(lengths), True, -100)
            inputs.append((torch.tensor([prompt]), labels))
        peer = transformers.T5ForConditionalGeneration.from_pretrained(config.reader, revision=config.revision).eval()

        @torch.inference_mode()
        def work():
            for prompt, labels in inputs:
                memory = peer.encoder(prompt).last_hidden_state.expand(len(labels), -1, -1)
                logits = peer(encoder_outputs=(memory,), labels=labels, use_cache=False).logits
                torch.nn.functional.cross_entropy(logits.transpose(1, 2), labels, reduction="none").sum(1)

    measure("`accurate`, one record a call", system, work, items=RECORDS, rounds=1)
