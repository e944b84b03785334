"""`sedkit export`"""

import argparse
from pathlib import Path

from sedkit.core.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", type=Path, help="a model.safetensors from a recipe")
    parser.add_argument("-o", "--output", metavar="OUT", type=Path, help="default: MODEL, ending in .onnx")


def run(args: argparse.Namespace) -> int:
    if args.output and args.output.suffix.lower() != ".onnx":
        raise InputError.at(args.output, None, "-o takes a name that ends in .onnx")
    from sedkit.inference.detector import Detector  # torch is slow to import, and --help needs none
    from sedkit.inference.export import export_onnx

    model, output = Detector.load(args.model, "cpu").model, args.output or args.model.with_suffix(".onnx")
    try:
        difference = export_onnx(model, output)
    except InputError as error:
        raise InputError.at(args.model, None, f"this model cannot be exported: {error}") from None
    print(f"wrote {output}; onnxruntime's scores are within {difference:.1g} of sedkit's")
    return 0
