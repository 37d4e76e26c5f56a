"""Write a model as one TorchScript file, for hosts that have only torch or libtorch."""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a bundled name or a training folder")
    parser.add_argument("-o", "--output", required=True, metavar="FILE", help="such as model.pt")


def run(options: argparse.Namespace) -> int:
    from qagn.models.export import export_model
    from qagn.models.saving import locate
    from qagn.records.atomic import check_output

    source = locate(options.model)
    check_output(options.output, list(source.glob("*.safetensors")) if source.is_dir() else [source])
    export_model(source, options.output)
    return 0
