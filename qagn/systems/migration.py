"""Brings a model of an earlier format up to date as it loads. Nothing else knows those formats."""

from typing import Any

from torch import Tensor

from qagn.graph.builder import STRUCTURE_COLUMNS

# Format 1 gave every system the settings of all.
_SHARED = "encoder vector_width width layers dropout structure vector_dropout"
_SETTINGS_OF_FORMAT_1 = {
    "pos-qagn": f"{_SHARED} coreference node_width query_width output_widths positions query_attention "
    "attention_over_size subject_in_query gated links recall_width",
    "mhpgm": f"{_SHARED} self_attention commonsense embedding_width vocabulary answer_vocabulary context_tokens "
    "answer_tokens beam length_penalty",
    "bidaf": "coreference width",
}


def migrate_manifest(fields: dict[str, Any]) -> dict[str, Any]:
    if fields["format_version"] > 1:
        return fields
    old, reranking = fields["architecture"], fields.get("reranking")
    own = _SETTINGS_OF_FORMAT_1.get(old["system"], "coreference").split()
    config = {name: old[name] for name in ["system", *own] if name in old}
    if reranking:
        config = {name.replace("reader", "language_model"): value for name, value in reranking.items()}
        config |= {"system": "rerank", "coreference": old["coreference"]}
    return fields | {"architecture": config, "columns": [n for n in STRUCTURE_COLUMNS if n != "record_question"]}


def migrate_weights(weights: dict[str, Tensor], format_version: int) -> dict[str, Tensor]:
    if format_version > 1 or not weights:
        return weights
    # Format 1 kept neither the relations of its questions nor which facts it had counted.
    no_facts = {f"{name}_facts": table[:0] for name, table in weights.items() if name.endswith("statistics.counted")}
    return weights | no_facts | {"questions": weights["fingerprints"]}
