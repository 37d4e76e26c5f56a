import gzip
import json

import numpy as np
import pytest
import torch

import qagn
from bench.programs import SHARED, needs_download
from qagn.evaluation.text import f1
from qagn.systems.extractor.system import Extractor

QUESTIONS, BATCH, LONGEST = 64, 16, 24
MULTIHOP = SHARED / "data/multihop"


def read(path):
    if not path.exists():
        pytest.skip("the real data, ../shared/data, is absent")
    with gzip.open(path) as lines:
        return list(map(json.loads, lines))


def plain_reader(corpus):
    """bm25s's top five, each read with the question by the same weights, in batches sorted by length."""
    bm25s, transformers = pytest.importorskip("bm25s"), pytest.importorskip("transformers")
    config = Extractor.Config()
    model = transformers.AutoModelForQuestionAnswering.from_pretrained(config.base, revision=config.revision).eval()
    tokenizer = transformers.AutoTokenizer.from_pretrained(config.base, revision=config.revision)
    texts = [f"{passage['title']}: {passage['text']}" for passage in read(corpus)]
    (index := bm25s.BM25()).index(bm25s.tokenize(texts, show_progress=False), show_progress=False)

    @torch.inference_mode()
    def answer(questions):
        found, _ = index.retrieve(bm25s.tokenize(questions, show_progress=False), k=5, show_progress=False)
        pairs = sorted(((q, texts[p]) for q, row in enumerate(found) for p in row), key=lambda pair: len(pair[1]))
        best = [(-np.inf, "")] * len(questions)
        for batch in (pairs[start : start + BATCH] for start in range(0, len(pairs), BATCH)):
            asked, passages = [questions[q] for q, _ in batch], [text for _, text in batch]
            inputs = tokenizer(
                asked, passages, padding=True, truncation="only_second", max_length=512, return_tensors="pt"
            )
            output = model(**inputs)
            for row, (q, text) in enumerate(batch):
                inside = torch.tensor([part == 1 for part in inputs.sequence_ids(row)])
                allowed = (inside[:, None] & inside).triu().tril(LONGEST - 1)
                scores = (output.start_logits[row, :, None] + output.end_logits[row]).masked_fill(~allowed, -np.inf)
                first, last = (inputs.token_to_chars(row, at) for at in divmod(int(scores.argmax()), len(inside)))
                best[q] = max(best[q], (float(scores.max()), text[first.start : last.end]))
        return [text for _, text in best]

    return answer


@pytest.mark.parametrize("system", ["qagn", "bm25s and transformers"])
def test_answering_from_a_corpus(measure, system):
    """On one core, with the index built and the model loaded."""
    needs_download(Extractor.Config().base, Extractor.Config().revision, "extractor")
    corpus, records = MULTIHOP / "corpora/hotpotqa.jsonl.gz", read(MULTIHOP / "hotpotqa.jsonl.gz")[:QUESTIONS]
    if system == "qagn":
        predictor = qagn.Predictor.load(device="cpu", threads=1, corpus=corpus)

        def answer(questions):
            return [row.answer or "" for row in predictor.predict([{"question": text} for text in questions])]

    else:
        answer = plain_reader(corpus)
    threads, answers = torch.get_num_threads(), []

    def work():
        answers[:] = answer([record["question"] for record in records])

    torch.set_num_threads(1)
    try:
        answer([records[0]["question"]])
        measure("Answering HotpotQA from its corpus, one core", system, work, items=QUESTIONS, rounds=1)
    finally:
        torch.set_num_threads(threads)
    score = np.mean([f1(text, [record["answer"]]) for text, record in zip(answers, records, strict=True)])
    measure.benchmark.extra_info["f1"] = float(score)
