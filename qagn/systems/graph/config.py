"""The graph model's shape, and the presets that pair one with a way of training it."""

from typing import Annotated, Any, Literal

import msgspec

from qagn.systems.candidates.choosing import Choosing
from qagn.systems.system import Count, EvenSize, Share, Size


class GraphConfig(Choosing.Config, frozen=True):
    encoder: str = "static"  # or ELMo's folder, or a Hugging Face model
    vector_width: int = 0  # a contextual encoder's; training fills it in
    node_width: Size = 64  # after f_e
    query_width: EvenSize = 32
    width: EvenSize = 32
    layers: Count = 2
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
    recall_width: Count = 64  # 0 leaves out answer statistics
    window_width: Annotated[int, msgspec.Meta(ge=0, multiple_of=4)] = 0  # 0 leaves out the window reader
    wariness: float = 0.0  # the log-odds that a doubted mention loses; 0 puts no limit on what is doubted
    sure_chain: float = 1.5  # the log-odds under which a chain of windows is doubted
    vector_dropout: Share = 0.2


_SIZES = {"node_width": 256, "query_width": 256, "width": 512, "layers": 3, "output_widths": (1024, 256)}
_EQUATIONS = {"attention_over_size": True, "subject_in_query": True, "dropout": 0.25}
_NO_ADDITIONS = {"structure": False, "links": False, "recall_width": 0, "vector_dropout": 0}
_SCHEDULE = {"epochs": 10, "batch_size": 32, "learning_rate": 1e-4, "decay": False, "weight_decay": 0}
_PAPER = _SIZES | _EQUATIONS | _NO_ADDITIONS | _SCHEDULE | {"real_repeats": 1, "bfloat16": True, "calibrate": False}

PRESETS: dict[str, dict[str, Any]] = {
    "default": {"window_width": 64, "sure_chain": 1.0, "wariness": 2.0},
    "entity-rgcn": _PAPER | {"positions": "none", "query_attention": False},
    "pos-qagn-early": _PAPER | {"positions": "early"},
    "pos-qagn-late": _PAPER | {"positions": "late"},
    "no-attention-early": _PAPER | {"positions": "early", "query_attention": False},
    "no-attention-late": _PAPER | {"positions": "late", "query_attention": False},
    "no-positions": _PAPER | {"positions": "none"},
}
