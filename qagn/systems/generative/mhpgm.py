"""The multi-hop pointer-generator model, and its commonsense cell NOIC (Bauer, Wang and Bansal 2018)."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from qagn.encoders.static import WordTable
from qagn.layers.attention import BiAttention, BiLSTM
from qagn.layers.dropout import Dropout
from qagn.layers.fitted import Fitted
from qagn.layers.layout import Candidates, level, rows_of
from qagn.systems.generative.config import GenerativeConfig
from qagn.systems.generative.excerpts import FEATURES
from qagn.systems.generative.paths import PATH_STEPS
from qagn.systems.generative.pointer import Memory, PointerGenerator
from qagn.systems.generative.vocabulary import Vocabulary, pack


class Attend(nn.Module):
    """Σ_j softmax_j(S_ij) v_j, with S_ij = W_1 c_i + W_2 v_j + W_3 (c_i ∘ v_j). The softmax cancels W_1 c_i."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.w_2, self.w_3 = nn.Parameter(torch.zeros(width)), nn.Parameter(torch.full([width], width**-0.5))

    def forward(self, c: Tensor, v: Tensor, mask: Tensor) -> Tensor:
        query, v = (c * self.w_3 + self.w_2).to(v.dtype).unsqueeze(1), v.unsqueeze(1)
        return F.scaled_dot_product_attention(query, v, v, mask[:, None, None], scale=1.0)[:, 0]


class NOIC(nn.Module):
    """z = sigmoid(W [c_cs; c] + b), and the output is z ∘ c + (1 - z) ∘ c_cs."""

    def __init__(self, width: int, path_width: int) -> None:
        super().__init__()
        self.project, self.attend, self.gate = nn.Linear(path_width, width), Attend(width), nn.Linear(2 * width, width)
        nn.init.constant_(self.gate.bias, 3)  # training starts from the cell without commonsense

    def forward(self, c: Tensor, paths: Tensor, mask: Tensor) -> Tensor:
        c_cs = self.attend(c, self.project(paths).relu(), mask)
        z = self.gate(torch.cat([c_cs, c], 2)).sigmoid()
        return z * c + (1 - z) * c_cs


class Commonsense(nn.Module):
    """Lays the paths out. It also keeps the ConceptNet in which they are found."""

    names: Tensor
    triples: Tensor
    others: Tensor  # [paths, 9]: training questions' paths, for the ablation that gives a record random ones

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("names", pack([[], []]))
        self.register_buffer("triples", torch.zeros(0, 3, dtype=torch.int32))
        self.register_buffer("others", torch.zeros(0, PATH_STEPS, dtype=torch.int64))

    def forward(self, graphs: dict[str, Tensor], records: Tensor) -> tuple[Tensor, Tensor]:
        """[records, paths, 9] hashes, and a mask. The first path is empty, as a record may have no other."""
        rows, mask = rows_of(graphs, "path", records)
        words = graphs["path_words"][rows]
        if self.others.shape[0] > 0:
            draws = (graphs["record_fingerprint"][records] >> 8).unsqueeze(1) + 7919 * mask.cumsum(1)
            words = self.others[draws % self.others.shape[0]]
        return F.pad(words, [0, 0, 1, 0]), F.pad(mask, [1, 0], value=1.0)


class ReasoningCell(nn.Module):
    """u = BiLSTM(c) and v = BiLSTM(e_Q) attend to each other. The result is mapped back to c's width, and added."""

    def __init__(self, config: GenerativeConfig) -> None:
        super().__init__()
        width = config.width
        self.context, self.question, self.attend = BiLSTM(width, width), BiLSTM(width, width), BiAttention(width)
        self.project, self.norm, self.dropout = (
            nn.Linear(4 * width, width),
            nn.LayerNorm(width),
            Dropout(config.dropout),
        )
        self.noic = NOIC(width, PATH_STEPS * config.embedding_width) if config.commonsense != "none" else None

    def forward(
        self, c: Tensor, mask: Tensor, question: Tensor, question_mask: Tensor, paths: tuple[Tensor, Tensor]
    ) -> tuple[Tensor, Tensor]:
        u, v = self.context(self.dropout(c), mask), self.question(self.dropout(question), question_mask)
        c = self.norm(c + self.dropout(self.project(self.attend(u, v, mask, question_mask))))
        if self.noic is not None:
            c = self.noic(c, paths[0], paths[1])
        return c, v


class SelfAttention(nn.Module):
    """c + BiLSTM([c'; c_SA; c' ∘ c_SA]), where c_SA = BiLSTM(FC(c)), and c' is its attention over itself."""

    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        self.connected, self.encode, self.attend = nn.Linear(width, width), BiLSTM(width, width), Attend(width)
        self.output, self.dropout = BiLSTM(3 * width, width), Dropout(dropout)

    def forward(self, c: Tensor, mask: Tensor) -> Tensor:
        c_sa = self.encode(self.connected(self.dropout(c)).relu(), mask)
        attended = self.attend(c_sa, c_sa, mask)
        return c + 2 * self.output(torch.cat([attended, c_sa, attended * c_sa], 2), mask)


class MHPGM(nn.Module):
    def __init__(self, config: GenerativeConfig, words: WordTable | None) -> None:
        super().__init__()
        c, width = config, config.width
        self.words = words
        vocabulary = Vocabulary(c.vocabulary, c.embedding_width, c.vector_dropout)
        frozen_width = words.width if words else c.vector_width
        self.of_learned = nn.Linear(c.embedding_width, width)
        self.of_frozen = nn.Linear(frozen_width, width, bias=False) if frozen_width else None
        self.of_features = nn.Linear(FEATURES, 2 * width, bias=False) if c.structure else None
        self.norm, self.vector_dropout = nn.LayerNorm(width), Dropout(c.vector_dropout)
        self.commonsense = Commonsense() if c.commonsense != "none" else None
        self.cells = nn.ModuleList(ReasoningCell(c) for _ in range(c.layers))
        self.self_attention = SelfAttention(width, c.dropout) if c.self_attention else None
        written = min(c.answer_vocabulary, c.vocabulary)
        self.decoder = PointerGenerator(vocabulary, width=width, written=written, dropout=c.dropout)

    def forward(self, graphs: dict[str, Tensor]) -> Tensor:
        """Each name's generation log-probability, in the records that have candidates."""
        names = level(graphs, "name", "name_entity")
        scores, records = torch.zeros_like(names.ids, dtype=torch.float32), (names.sizes > 1).nonzero()[:, 0]
        if records.shape[0] > 0:
            memory, (rows, mask) = self.read(graphs, records), rows_of(graphs, "name", records)
            for start in range(0, rows.shape[1], 32):  # so that a record with many candidates pads no other
                live = mask[:, start].nonzero()[:, 0]
                some, real = rows[live, start : start + 32], mask[live, start : start + 32]
                theirs = Memory(memory.context[live], memory.words[live], memory.question[live])
                scores[some[real]] = self.decoder(theirs, graphs["name_words"][some])[real]
        return scores

    def read(self, graphs: dict[str, Tensor], records: Tensor) -> Memory:
        c, mask, words = self._embed(graphs, "token", records)
        question, question_mask, _ = self._embed(graphs, "question", records)
        paths, v = (c, mask), question
        if self.commonsense is not None:
            steps, real = self.commonsense(graphs, records)
            paths = (self.decoder.vocabulary(steps) * (steps != 0).unsqueeze(3)).flatten(2), real
        for cell in self.cells:
            c, v = cell(c, mask, question, question_mask, paths)
        if self.self_attention is not None:
            c = self.self_attention(c, mask)
        return Memory(c, words, v.masked_fill(~question_mask.unsqueeze(2), -torch.inf).amax(1))

    def _embed(self, graphs: dict[str, Tensor], name: str, records: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The learned and the frozen embedding, mapped to the model's width."""
        hashes = graphs[name + "_hashes"]
        x = self.of_learned(self.decoder.vocabulary(hashes[:, 0]))
        if self.of_frozen is not None:
            vectors = self.words(hashes)[0] if self.words is not None else graphs[name + "_vectors"].to(x.dtype)
            x = x + self.of_frozen(self.vector_dropout(F.layer_norm(vectors, vectors.shape[1:]))) / 2
        if self.of_features is not None:
            x = x + self.of_features(graphs[name + "_features"].float()).chunk(2, 1)[int(name == "token")] * 2
        rows, mask = rows_of(graphs, name, records)
        return F.embedding(rows, self.norm(x.float())), mask, hashes[:, 0][rows] * mask


class Generator(Fitted):
    """The module that hosts call."""

    def __init__(self, config: GenerativeConfig, words: WordTable | None) -> None:
        super().__init__()
        self.network = MHPGM(config, words)
        self.answer_tokens, self.length_penalty = config.answer_tokens, config.length_penalty

    def forward(self, graphs: dict[str, Tensor]) -> Tensor:
        """One log-probability for each candidate, record after record."""
        return Candidates(graphs).log_softmax(self.network(graphs))

    @torch.jit.export
    def generate(self, graphs: dict[str, Tensor], records: Tensor, beam: int) -> tuple[Tensor, Tensor]:
        """These records' answers, as PointerGenerator.search gives them."""
        memory = self.network.read(graphs, records)
        return self.network.decoder.search(memory, beam, self.answer_tokens, self.length_penalty)
