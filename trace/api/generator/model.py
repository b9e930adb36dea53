"""Joins the headers, the export tables and routines.txt into a model of the API."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from string import ascii_letters

from .exports import get_library, read_exports
from .fields import CHARACTER_ENUM, Field, build_fields
from .headers import read_headers
from .prototypes import ABI_TYPES, Enums, GeneratorError, Prototype
from .tables import Routine, RoutineCatalog, get_status_enum, read_other_releases

# For each category, the status that a rule injects unless it or routines.txt names another.
DEFAULT_ERRORS = {
    "matmul": "EXECUTION_FAILED",
    "compute": "EXECUTION_FAILED",
    "solver": "INTERNAL_ERROR",
    "transfer": "MAPPING_ERROR",
    "setup": "NOT_INITIALIZED",
    "descriptor": "INVALID_VALUE",
}
PRIVATE_ROUTINE = Routine("private", {})


@dataclass(frozen=True)
class Function:
    name: str
    library: str
    routine: Routine = PRIVATE_ROUTINE
    prototype: Prototype | None = None  # None if no public header declares the function
    fields: list[Field] = field(default_factory=list)

    @property
    def error_channel(self) -> str:
        if self.prototype and self.prototype.returns_status:
            return "STATUS"
        return "LEGACY" if self.prototype and self.prototype.legacy else "NONE"

    @property
    def default_failure_label(self) -> str | None:
        if self.error_channel == "NONE":
            return None
        category_default = DEFAULT_ERRORS[self.routine.category]
        (name,) = self.routine.attributes.get("default_error", [category_default])
        prefix = get_status_enum(self.library).removesuffix("Status_t").upper()
        return f"{prefix}_STATUS_{name}"


@dataclass(frozen=True)
class Api:
    functions: list[Function]  # sorted by name, for api_find_function's binary search
    enums: Enums


def _build_function(
    prototype: Prototype, library: str, catalog: RoutineCatalog, enums: Enums
) -> Function:
    result_type, *parameter_types = prototype.signature
    if unsupported := ({result_type} - {"void"} | set(parameter_types)) - set(ABI_TYPES):
        raise GeneratorError(f"{prototype.name} passes an unsupported type by value: {unsupported}")
    routine = catalog.find_routine(prototype.name)
    if routine is None:
        # A newer toolkit must still build. The compute category gives the call a GPU time.
        print(f"note: routines.txt has no row for {prototype.name}", file=sys.stderr)
        routine = Routine("compute", {})
    fields = build_fields(prototype, routine, enums)
    if len({field.name for field in fields}) != len(fields):
        raise GeneratorError(f"{prototype.name} has duplicate field names, which CTF forbids")
    return Function(prototype.name, library, routine, prototype, fields)


def read_api(include_directories: Sequence[Path], library_paths: dict[str, Path]) -> Api:
    """library_paths maps each key of SONAMES to the library's file."""
    prototypes, enums = read_headers(include_directories)
    libraries_by_symbol = {
        symbol: library for library, path in library_paths.items() for symbol in read_exports(path)
    }
    for symbol, table_prototype in read_other_releases(enums).items():
        if prototypes.setdefault(symbol, table_prototype).signature != table_prototype.signature:
            raise GeneratorError(f"the signature of {symbol} differs from other_releases.txt")
        libraries_by_symbol.setdefault(symbol, get_library(symbol))

    enums[CHARACTER_ENUM] = [(letter, ord(letter)) for letter in ascii_letters]
    catalog = RoutineCatalog()
    functions = [
        _build_function(prototypes[symbol], library, catalog, enums)
        if symbol in prototypes
        else Function(symbol, library)
        for symbol, library in sorted(libraries_by_symbol.items())
    ]
    return Api(functions, enums)
