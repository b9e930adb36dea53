"""Parses the *.txt tables. The comment at the top of each file gives its format."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from .exports import get_library
from .prototypes import ABI_TYPES, CType, Enums, GeneratorError, Parameter, Prototype

TABLE_DIRECTORY = Path(__file__).parent.parent
BUFFER_SIZE_SUFFIX = "_bufferSize"
PRECISION_PATTERN = "(?:[SDCZHX]|Sc|Dz|Cs|Zd|I[sdcz]?|HS[HS]|TS[TS]|[SDCZ][SDCZHBXEKY]|IRSX)?"
VARIANT_PATTERN = "(?:3m)?(?:(?:Strided|Grouped)?Batched)?(?:Ex)?"
# The stem of cublasSgemm_v2_64 is Sgemm, and that of cusolverDnSgels_bufferSize Sgels_bufferSize.
SYMBOL_PATTERN = re.compile(
    "(?P<prefix>cublasLt|cublasXt|cublas|cusolverDn)(?P<stem>.*?)(?:_internal)?(?:_v2)?(?:_64)?"
)
# The output parameters of the _bufferSize functions.
BUFFER_SIZE_OUTPUTS = (
    "lwork Lwork lwork_bytes workspaceInBytes workspaceInBytesOnDevice workspaceInBytesOnHost"
)


@dataclass(frozen=True)
class Row:
    section: tuple[str, ...]  # the words in the nearest [heading] above the row
    key: str  # the first word
    values: list[str]  # the other words


def read_rows(path: Path) -> Iterator[Row]:
    section: tuple[str, ...] = ()
    for line in path.read_text().splitlines():
        words = line.partition("#")[0].split()
        if words and words[0].startswith("["):
            section = tuple(word.strip("[]") for word in words)
        elif words:
            yield Row(section, words[0], words[1:])


def parse_attributes(words: list[str]) -> dict[str, list[str]]:
    """Parses words of the form KEY=VALUE[,VALUE...]."""
    return {key: values.split(",") for key, values in (word.split("=") for word in words)}


def _matches_routine_name(stem: str, name: str) -> bool:
    if stem.endswith(BUFFER_SIZE_SUFFIX) != name.endswith(BUFFER_SIZE_SUFFIX):
        return False
    stem, name = stem.removesuffix(BUFFER_SIZE_SUFFIX), name.removesuffix(BUFFER_SIZE_SUFFIX)
    if not name.islower() or not name.isalnum():
        return fnmatchcase(stem, name)
    # Without a precision prefix, the routine's name is capitalized: GemmEx.
    pattern = f"(?:{PRECISION_PATTERN}{name}|{name.capitalize()}){VARIANT_PATTERN}"
    return re.fullmatch(pattern, stem) is not None


class RoutineTable:
    """A table whose keys are routine names, in sections that are named for symbol prefixes."""

    def __init__(self, file_name: str) -> None:
        self.rows = list(read_rows(TABLE_DIRECTORY / file_name))

    def find_rows(self, symbol: str) -> Iterator[Row]:
        """Yields the rows that match symbol, in the order of the file."""
        if parts := SYMBOL_PATTERN.fullmatch(symbol):
            for row in self.rows:
                if parts["prefix"] in row.section and any(
                    _matches_routine_name(parts["stem"], name) for name in row.key.split("|")
                ):
                    yield row

    def find_first_row(self, symbol: str) -> Row | None:
        return next(self.find_rows(symbol), None)

    def get_section(self, name: str) -> list[Row]:
        return [row for row in self.rows if row.section == (name,)]


@dataclass(frozen=True)
class Routine:
    """A row of routines.txt."""

    category: str
    attributes: dict[str, list[str]]


class RoutineCatalog:
    """The contents of routines.txt."""

    def __init__(self) -> None:
        self.table = RoutineTable("routines.txt")

    def find_routine(self, symbol: str) -> Routine | None:
        if symbol.endswith(BUFFER_SIZE_SUFFIX):
            attributes = {"out": BUFFER_SIZE_OUTPUTS.split(), "default_error": ["INVALID_VALUE"]}
            return Routine("setup", attributes)
        row = self.table.find_first_row(symbol)
        return Routine(row.values[0], parse_attributes(row.values[1:])) if row else None


def get_status_enum(library: str) -> str:
    return "cusolverStatus_t" if library == "cusolver" else "cublasStatus_t"


def parse_type(text: str, enums: Enums) -> CType:
    """text is an ABI type, uint8 or an enumeration's name, after one * for each pointer level."""
    if text.startswith("*"):
        return CType("address", pointee=parse_type(text[1:], enums))
    if text in (*ABI_TYPES, "uint8"):
        return CType(text)
    if not text.endswith("_t"):
        raise GeneratorError(f"unknown type '{text}'")
    # An enumeration that is missing from this toolkit is traced as an integer.
    return CType("int32", enum=text if text in enums else None)


def read_other_releases(enums: Enums) -> dict[str, Prototype]:
    default_types: dict[str, str] = {}
    groups: dict[str, list[str]] = {}
    prototypes = {}
    for row in read_rows(TABLE_DIRECTORY / "other_releases.txt"):
        words = [word for value in row.values for word in groups.get(value, [value])]
        if row.key == "type":
            default_types |= dict.fromkeys(words[1:], words[0])
        elif row.key == "group":
            groups[f"${words[0]}"] = words[1:]
        else:
            parameters = tuple(
                Parameter(name, parse_type(type_name or default_types.get(name, "address"), enums))
                for name, _, type_name in (word.partition(":") for word in words)
            )
            status_type = CType("int32", enum=get_status_enum(get_library(row.key)))
            prototypes[row.key] = Prototype(row.key, status_type, parameters)
    return prototypes
