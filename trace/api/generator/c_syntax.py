"""Formats Python values as C initializers."""

from collections.abc import Iterable, Mapping


def format_array(items: Iterable[object]) -> str:
    return f"{{{', '.join(map(_format_value, items))}}}"


def format_struct(members: Mapping[str, object]) -> str:
    """Returns a designated initializer. A str value is C source text, not a string literal."""
    return format_array(f".{name} = {_format_value(value)}" for name, value in members.items())


def _format_value(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)
