"""Write a model as one TorchScript file, for hosts that have only torch or libtorch.

Example:
  qagn export default -o model.pt
"""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a bundled name or a training folder")
    parser.add_argument("-o", "--output", required=True, metavar="FILE", help="such as model.pt")


def run(options: argparse.Namespace) -> int:
    from qagn.models.export import export_model
    from qagn.models.saving import locate
    from qagn.records.atomic import check_output
    from qagn.records.formats import Format, output_format

    output_format(options.output, Format.TORCHSCRIPT)
    source = locate(options.model)
    check_output(options.output, list(source.glob("*.safetensors")) if source.is_dir() else [source])
    export_model(source, options.output)
    return 0
