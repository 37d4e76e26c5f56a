import gzip
import json

import numpy as np
import pytest
import torch

import qagn
from bench.programs import FLOATS, SHARED, needs_download
from qagn.evaluation.text import f1
from qagn.layers.dense import accelerate
from qagn.layers.devices import CPU
from qagn.systems.extractor.reader import read_all
from qagn.systems.extractor.system import Extractor
from qagn.systems.extractor.windows import Excerpt, Window
from qagn.systems.saving import load_folder, locate
from qagn.systems.system import Runtime

QUESTIONS, BATCH, LONGEST = 40, 16, 24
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
        measure("Answering HotpotQA from its corpus, one core", system, work, items=QUESTIONS, rounds=1, warm=False)
    finally:
        torch.set_num_threads(threads)
    score = np.mean([f1(text, [record["answer"]]) for text, record in zip(answers, records, strict=True)])
    measure.benchmark.extra_info["f1"] = float(score)


@pytest.mark.parametrize("system", ["qagn, auto", f"qagn, {FLOATS}", f"transformers, {FLOATS}"])
def test_reading_the_same_windows(measure, sample, system):
    """The peer has qagn's float kernels, and batches of like length. It stops at the scores of starts and ends."""
    config, (name, precision) = Extractor.Config(), system.split(", ")
    needs_download(config.base, config.revision, "extractor")
    (ours := load_folder(locate("extractor"))).ready(Runtime(precision=precision))
    texts = [(record["query"], record["supports"][0][:1200]) for record in sample[:32]]
    windows = [Window(ours.tokenizer, q, [Excerpt(0, "", text, ((0, len(text)),))], False) for q, text in texts]
    if name == "qagn":

        def work():
            read_all(ours.network, windows, CPU)

    else:
        model = pytest.importorskip("transformers").AutoModelForQuestionAnswering
        accelerate(
            peer := model.from_pretrained(config.base, revision=config.revision).eval(), CPU, getattr(torch, FLOATS)
        )
        by_length = sorted((torch.tensor(window.tokens) for window in windows), key=len)

        @torch.inference_mode()
        def work():
            for start in range(0, len(by_length), 4):
                tokens = torch.nn.utils.rnn.pad_sequence(by_length[start : start + 4], True, 1)
                peer(tokens, attention_mask=tokens != 1)

    label = f"qagn, {ours.precision}" if name == "qagn" else system
    measure("The extractor's network, on the same windows", label, work, items=len(windows), rounds=2, warm=False)
