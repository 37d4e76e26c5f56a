"""A model's shape."""

from typing import Annotated, Literal

import msgspec

Size = Annotated[int, msgspec.Meta(gt=0)]
Share = Annotated[float, msgspec.Meta(ge=0, lt=1)]


class Architecture(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    system: Literal["pos-qagn", "mhpgm", "bidaf", "random", "max-mention", "majority"] = "pos-qagn"
    encoder: str = "static"  # or ELMo's folder, or a Hugging Face model, or for the reader "none"
    vector_width: int = 0  # a contextual encoder's; training fills it in
    coreference: bool = True
    node_width: Size = 64  # after f_e
    query_width: Annotated[int, msgspec.Meta(gt=0, multiple_of=2)] = 32
    width: Annotated[int, msgspec.Meta(gt=0, multiple_of=2)] = 32
    layers: Annotated[int, msgspec.Meta(ge=0)] = 2
    output_widths: Annotated[tuple[Size, ...], msgspec.Meta(min_length=1)] = (32,)
    positions: Literal["early", "late", "none"] = "late"
    query_attention: bool = True
    attention_over_size: bool = False  # divide by |V|, as equation 5 is printed
    subject_in_query: bool = False
    gated: bool = False  # the update of De Cao et al. (2019)
    dropout: Share = 0.0

    # Beyond the paper.
    structure: bool = True
    links: bool = True
    recall_width: Annotated[int, msgspec.Meta(ge=0)] = 64  # 0 leaves out answer statistics
    vector_dropout: Share = 0.2

    # The generative reader's. Its `layers` are the k reasoning cells.
    self_attention: bool = True
    commonsense: Literal["none", "grounded", "single-hop", "random"] = "none"
    embedding_width: Size = 32
    vocabulary: Annotated[int, msgspec.Meta(gt=2)] = 5000
    answer_vocabulary: Annotated[int, msgspec.Meta(gt=2)] = 1000  # the words that it can write without copying
    context_tokens: Annotated[int, msgspec.Meta(ge=64, le=4096)] = 200
    answer_tokens: Size = 14
    beam: Annotated[int, msgspec.Meta(gt=0, le=64)] = 4
    length_penalty: float = 0.5

    @property
    def generative(self) -> bool:
        return self.system == "mhpgm"

    @property
    def contextual(self) -> bool:
        return self.system in ("pos-qagn", "mhpgm") and self.encoder not in ("static", "none")

    @property
    def has_word_table(self) -> bool:
        return self.system in ("pos-qagn", "bidaf") or (self.generative and self.encoder == "static")


class Reranking(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    base: str = "default"  # the graph model: a bundled name, or a training folder
    reader: str = "google/flan-t5-base"
    revision: str = "7bcac572ce56db69c1ea7c8af255c5d7c9672fc2"
    supports: Size = 5  # that are read, the subject's own included
    support_tokens: Size = 110
    candidates: Size = 8
    graph_weight: float = 1.0
    reader_weight: float = 1.0
