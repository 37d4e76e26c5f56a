"""What an output's name says that it holds. No command writes one format under another's name."""

import enum
import gzip
from pathlib import PurePath
from typing import BinaryIO, cast

from qagn.errors import OutputError
from qagn.records.files import StrPath, display_name


class Format(enum.Enum):
    """Its name in messages, its extensions with the usual one first, and whether it is also written gzipped."""

    JSON_LINES = ("JSON Lines", (".jsonl", ".ndjson", ".jl", ".json"), True)  # Spark and Hugging Face call it .json
    JSON = ("JSON", (".json",), True)
    CSV = ("CSV", (".csv",), True)
    TSV = ("TSV", (".tsv", ".tab"), True)
    XLSX = ("an Excel workbook", (".xlsx",), False)
    PARQUET = ("Parquet", (".parquet", ".parq", ".pq"), False)
    HDF5 = ("an HDF5 store", (".h5", ".hdf5", ".hdf"), False)
    INDEX = ("an index", (".index",), False)
    HTML = ("HTML", (".html", ".htm"), False)
    TORCHSCRIPT = ("TorchScript", (".pt", ".pth", ".torchscript"), False)

    def __init__(self, label: str, extensions: tuple[str, ...], gzips: bool) -> None:
        self.label, self.extensions, self.gzips = label, extensions, gzips


_NEVER_WRITTEN = {
    "compressed": ".7z .br .bz2 .gzip .lz4 .lzma .rar .snappy .tar .tgz .xz .zip .zst .zstd",
    "tables": ".arrow .avro .db .duckdb .feather .lmdb .ods .orc .sql .sqlite .sqlite3 .xls .xlsm",
    "objects": ".joblib .msgpack .npy .npz .pickle .pkl .tfrecord .toml .xml .yaml .yml .zarr",
    "models": ".ckpt .engine .gguf .keras .mlmodel .mlpackage .onnx .pb .pt2 .pte .ptl .safetensors .tflite",
    "pages": ".doc .docx .ipynb .jpeg .jpg .md .odt .pdf .png .pptx .rtf .svg .tex",
}
_TELLING = {*" ".join(_NEVER_WRITTEN.values()).split(), *(name for form in Format for name in form.extensions)}


def output_format(path: StrPath | None, *written: Format) -> Format:
    """The one of the formats `written` that the name asks for, or the first if it asks for none, as `out.txt` does.

    Raises OutputError where it asks for any other. None is standard output.
    """
    if path is None:
        return written[0]
    name, gzipped = PurePath(path).name.lower(), is_gzip_name(path)
    extension = PurePath(name.removesuffix(".gz")).suffix
    for form in written:
        if (extension in form.extensions or extension not in _TELLING) and (form.gzips or not gzipped):
            return form
    offered = " or ".join(f"{form.label} ({', '.join(_usual_names(form))})" for form in written)
    asked = (extension if extension in _TELLING else "") + ".gz" * gzipped
    raise OutputError(f"{display_name(path)}: can't write {asked} here; name the file for {offered}")


def is_gzip_name(path: StrPath) -> bool:
    return PurePath(path).name.lower().endswith(".gz")


def compressing(file: BinaryIO) -> BinaryIO:
    """Closing it leaves `file` open. With no name or time in the header, equal content gives equal bytes."""
    return cast(BinaryIO, gzip.GzipFile("", "wb", compresslevel=4, fileobj=file, mtime=0))


def _usual_names(form: Format) -> list[str]:
    usual = form.extensions[0]
    return [usual, f"{usual}.gz"] if form.gzips else [usual]
