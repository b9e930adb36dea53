"""Parses arguments.txt, for the API table and for the stand-in's generator."""

import re
from dataclasses import dataclass

from .prototypes import GeneratorError
from .tables import RoutineTable, Row

RELATION_PATTERN = re.compile("(?P<left>.+)(?P<operator>>=|==)(?P<right>.+)")


@dataclass(frozen=True)
class ParameterRule:
    kind: str  # an enum parameter_kind, in lowercase and without the prefix
    value: str = ""


@dataclass(frozen=True)
class Relation:
    left: str
    operator: str
    right: str


def _parse_parameter_rules(rows: list[Row]) -> dict[str, ParameterRule]:
    return {
        name: ParameterRule(*kind.split("="))
        for kind, *names in (row.values for row in rows)
        if kind != "require"
        for name in names
    }


def _parse_relation(text: str) -> Relation:
    if parts := RELATION_PATTERN.fullmatch(text):
        return Relation(**parts.groupdict())
    raise GeneratorError(f"arguments.txt: '{text}' is not of the form A>=B or A==B")


class ArgumentRules:
    """The contents of arguments.txt. Parameter rules are keyed by parameter name."""

    def __init__(self) -> None:
        self.table = RoutineTable("arguments.txt")
        self.default_rules = _parse_parameter_rules(
            [row for row in self.table.rows if row.key == "*"]
        )

    def find_specific_rules(self, symbol: str) -> dict[str, ParameterRule]:
        """Returns the rules that override default_rules for symbol."""
        rows = [row for row in self.table.find_rows(symbol) if row.key != "*"]
        return _parse_parameter_rules(rows)

    def find_relations(self, symbol: str) -> list[Relation]:
        return [
            _parse_relation(text)
            for kind, *texts in (row.values for row in self.table.find_rows(symbol))
            if kind == "require"
            for text in texts
        ]
