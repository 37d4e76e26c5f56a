"""Other ways to find passages, each as its own documentation would have it. All return passage numbers, best first."""

import re
import sqlite3

import torch

from qagn.layers.dense import accelerate
from qagn.layers.devices import CPU

MINILM = "sentence-transformers/all-MiniLM-L6-v2"


class Bm25s:
    def __init__(self, texts):
        import bm25s

        self.library, self.index = bm25s, bm25s.BM25()
        self.index.index(bm25s.tokenize(texts, show_progress=False), show_progress=False)

    def search(self, questions, k):
        tokens = self.library.tokenize(questions, return_ids=False, show_progress=False)
        return self.index.retrieve(tokens, k=k, show_progress=False).documents.tolist()


class Fts5:
    def __init__(self, texts):
        from bm25s.stopwords import STOPWORDS_EN

        self.stop_words, self.database = set(STOPWORDS_EN), sqlite3.connect(":memory:")
        self.database.execute("CREATE VIRTUAL TABLE passages USING fts5(text, tokenize = 'porter unicode61')")
        self.database.executemany("INSERT INTO passages (rowid, text) VALUES (?, ?)", enumerate(texts))

    def search(self, questions, k):
        query = "SELECT rowid FROM passages WHERE passages MATCH ? ORDER BY rank LIMIT ?"
        return [[number for (number,) in self.database.execute(query, (self.any_word(q), k))] for q in questions]

    def any_word(self, question):
        return " OR ".join(f'"{word}"' for word in re.findall(r"\w+", question.lower()) if word not in self.stop_words)


class Dense:
    """In batches of like length, with the same fast linear maps that qagn gives its own wide models."""

    def __init__(self, texts):
        import transformers

        self.tokenizer = transformers.AutoTokenizer.from_pretrained(MINILM)
        self.model = transformers.AutoModel.from_pretrained(MINILM, add_pooling_layer=False).eval()
        accelerate(self.model, CPU, torch.float32)
        self.vectors = self.encode(texts)

    def search(self, questions, k):
        return (self.encode(questions) @ self.vectors.T).topk(k).indices.tolist()

    @torch.inference_mode()
    def encode(self, texts):
        vectors = torch.empty(len(texts), self.model.config.hidden_size)
        for rows in torch.tensor(list(map(len, texts))).argsort().split(32):
            batch = [texts[row] for row in rows]
            tokens = self.tokenizer(batch, padding=True, truncation=True, max_length=256, return_tensors="pt")
            vectors[rows] = (self.model(**tokens).last_hidden_state * tokens["attention_mask"][:, :, None]).sum(1)
        return torch.nn.functional.normalize(vectors, dim=1)
