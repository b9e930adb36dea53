"""python -m generator --include DIR... --cublas LIB --cublasLt LIB --cusolver LIB --output DIR"""

import argparse
import sys
from pathlib import Path

from .emit_arguments import emit_argument_table
from .emit_operands import emit_operand_table
from .emit_table import emit_api_ids, emit_api_table
from .emit_wrappers import emit_entries, emit_versions, emit_wrappers
from .exports import SONAMES
from .model import read_api
from .prototypes import GeneratorError


def main() -> None:
    parser = argparse.ArgumentParser(prog="generator")
    parser.add_argument("--include", type=Path, nargs="+", required=True)
    for library in SONAMES:
        parser.add_argument(f"--{library}", type=Path, required=True)
    parser.add_argument("--output", type=Path, required=True)
    options = parser.parse_args()
    try:
        api = read_api(options.include, {name: getattr(options, name) for name in SONAMES})
        sources = {
            "api_ids.h": emit_api_ids(api),
            "api_table.c": emit_api_table(api),
            "argument_table.c": emit_argument_table(api),
            "operand_table.c": emit_operand_table(api),
            "wrappers.c": emit_wrappers(api),
            "entries.inc": emit_entries(api),
            "versions.map": emit_versions(),
        }
    except GeneratorError as error:
        sys.exit(f"generator: {error}")
    options.output.mkdir(parents=True, exist_ok=True)
    for file_name, text in sources.items():
        (options.output / file_name).write_text(text)


main()
