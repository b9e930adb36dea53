"""Function prototypes, reduced to the properties that forwarding and tracing need."""

from dataclasses import dataclass


class GeneratorError(Exception):
    """The headers, libraries or tables are inconsistent."""


@dataclass(frozen=True)
class CType:
    """A C type. abi is a key of ABI_TYPES for every type that the API passes by value."""

    abi: str
    spelling: str = ""
    enum: str | None = None
    pointee: "CType | None" = None


@dataclass(frozen=True)
class Parameter:
    name: str
    type: CType


@dataclass(frozen=True)
class Prototype:
    name: str
    result: CType
    parameters: tuple[Parameter, ...]
    legacy: bool = False  # declared only in cublas.h

    @property
    def signature(self) -> tuple[str, ...]:
        """The ABI type of the result, then that of each parameter."""
        return (self.result.abi, *(parameter.type.abi for parameter in self.parameters))

    @property
    def returns_status(self) -> bool:
        return self.result.enum in STATUS_ENUMS


# Maps an enumeration's name to its (label, value) pairs, in declaration order.
Enums = dict[str, list[tuple[str, int]]]

STATUS_ENUMS = ("cublasStatus_t", "cusolverStatus_t")

# Maps an ABI type to a C type that has the same calling convention.
ABI_TYPES = {
    "char": "char",
    "int32": "int32_t",
    "uint32": "uint32_t",
    "int64": "int64_t",
    "uint64": "uint64_t",
    "float": "float",
    "double": "double",
    "complex32": "struct complex32",
    "complex64": "struct complex64",
    "address": "void *",
}
