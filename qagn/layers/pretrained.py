"""The files of a pretrained model: from a folder, or from Hugging Face at a pinned revision."""

from pathlib import Path

from qagn.errors import ModelError

_FILES = ("config.json", "tokenizer.json", "model.safetensors")


def fetch(name: str, revision: str) -> list[Path]:
    """Its config, tokenizer and weights. Once they are in Hugging Face's cache, the network is not used."""
    if Path(name).is_absolute() or name.startswith("."):
        if missing := [file for file in _FILES if not Path(name, file).is_file()]:
            raise ModelError(f"{name}: the folder has no {missing[0]}")
        return [Path(name, file) for file in _FILES]
    from huggingface_hub import hf_hub_download

    try:
        return [Path(hf_hub_download(name, file, revision=revision)) for file in _FILES]
    except Exception as error:  # the hub's own, or those of whichever HTTP library it uses
        raise ModelError(
            f"{name} is not on this computer and can't be fetched from Hugging Face ({type(error).__name__}); where "
            f"there is a network, run `hf download {name} {' '.join(_FILES)} --revision {revision}`, and then copy "
            "Hugging Face's cache folder here"
        ) from error
