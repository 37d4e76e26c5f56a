"""The generative reader's shape, and how it is trained."""

from typing import Annotated, Literal

import msgspec

from qagn.systems.system import Count, EvenSize, Rate, Share, Size, System, Trainable


class GenerativeConfig(System.Config, frozen=True):
    # Or static, ELMo's folder, or none.
    encoder: str = "sentence-transformers/all-MiniLM-L6-v2@1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
    vector_width: int = 0  # a contextual encoder's; training fills it in
    width: EvenSize = 64
    layers: Count = 3  # k, the reasoning cells
    structure: bool = True  # the features of each token's match with the question
    dropout: Share = 0.1
    vector_dropout: Share = 0.2
    self_attention: bool = True
    commonsense: Literal["none", "grounded", "single-hop", "random"] = "none"
    embedding_width: Size = 32
    vocabulary: Annotated[int, msgspec.Meta(gt=2)] = 5000
    answer_vocabulary: Annotated[int, msgspec.Meta(gt=2)] = 1000  # the words that it can write without copying
    context_tokens: Annotated[int, msgspec.Meta(ge=64, le=4096)] = 200
    answer_tokens: Size = 14
    beam: Annotated[int, msgspec.Meta(gt=0, le=64)] = 4
    length_penalty: float = 0.5


class GenerativeTraining(Trainable.Training, frozen=True):
    epochs: Size = 4
    batch_size: Size = 32
    learning_rate: Rate = 3e-3
    real_repeats: Size = 1
    bfloat16: bool = True
    conceptnet: str = ""  # the file in which NOIC finds its paths; the model keeps a copy
    numberbatch: str = ""  # a file of vectors, from which the learned embeddings start
