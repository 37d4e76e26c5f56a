"""Encoders with random weights, in the real file formats."""

import json
import string

import h5py
import numpy as np
import torch

SMALL = {"embedding": 4, "filters": [[1, 4], [3, 8]], "projection": 8, "memory": 16}
FULL_SIZE = {"embedding": 16, "filters": [[1, 32], [2, 32], [3, 64], [4, 128], [5, 256], [6, 512], [7, 1024]]}
FULL_SIZE |= {"projection": 512, "memory": 4096}


def elmo(folder, sizes=SMALL):
    embedding, filters, projection, memory = sizes.values()
    lstm = {"cell_clip": 3, "proj_clip": 3, "use_skip_connections": True, "n_layers": 2}
    cnn = {"embedding": {"dim": embedding}, "filters": filters, "n_highway": 2, "activation": "relu"}
    cnn |= {"n_characters": 262, "max_characters_per_token": 50}
    options = {"lstm": lstm | {"projection_dim": projection, "dim": memory}, "char_cnn": cnn}
    (folder / "options.json").write_text(json.dumps(options))

    pooled = sum(count for _, count in filters)
    shapes = {"char_embed": (261, embedding), "CNN_proj/W_proj": (pooled, projection), "CNN_proj/b_proj": (projection,)}
    for i, (size, count) in enumerate(filters):
        shapes |= {f"CNN/W_cnn_{i}": (1, size, embedding, count), f"CNN/b_cnn_{i}": (count,)}
    for i in range(2):
        for gate in ("carry", "transform"):
            shapes |= {f"CNN_high_{i}/W_{gate}": (pooled, pooled), f"CNN_high_{i}/b_{gate}": (pooled,)}
        for direction in range(2):
            cell = f"RNN_{direction}/RNN/MultiRNNCell/Cell{i}/LSTMCell"
            shapes |= {
                f"{cell}/W_0": (2 * projection, 4 * memory),
                f"{cell}/B": (4 * memory,),
                f"{cell}/W_P_0": (memory, projection),
            }
    generator = np.random.default_rng(0)
    with h5py.File(folder / "weights.hdf5", "w") as file:
        for name, shape in shapes.items():
            inputs = 1 if name == "char_embed" else np.prod(shape[:-1]) if len(shape) > 1 else 100
            file[name] = generator.standard_normal(shape, np.float32) / np.float32(inputs**0.5)
    return folder


def bert(folder):
    import transformers

    pieces = [
        "[PAD]",
        "[UNK]",
        "[CLS]",
        "[SEP]",
        "[MASK]",
        *string.ascii_lowercase,
        *("##" + c for c in string.ascii_lowercase),
    ]
    (folder / "vocab.txt").write_text("\n".join(pieces))
    transformers.BertTokenizerFast.from_pretrained(folder).save_pretrained(folder)
    torch.manual_seed(0)
    config = transformers.BertConfig(
        vocab_size=len(pieces),
        hidden_size=16,
        num_hidden_layers=1,
        num_attention_heads=2,
        intermediate_size=32,
        initializer_range=0.3,
    )
    transformers.BertModel(config).save_pretrained(folder)
    return folder
