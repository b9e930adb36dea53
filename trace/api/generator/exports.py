"""Reads the dynamic symbol tables of NVIDIA's libraries."""

import subprocess
from pathlib import Path

# Each library's soname in CUDA 12 and in CUDA 13. The soname is also the symbol version.
SONAMES = {
    "cublas": ("libcublas.so.12", "libcublas.so.13"),
    "cublasLt": ("libcublasLt.so.12", "libcublasLt.so.13"),
    "cusolver": ("libcusolver.so.11", "libcusolver.so.12"),
}
TRACED_PREFIXES = ("cublas", "cusolverDn")


def get_library(symbol: str) -> str:
    """Returns a key of SONAMES. symbol must be public: libcusolver has private cublas* symbols."""
    if symbol.startswith("cusolver"):
        return "cusolver"
    return "cublasLt" if symbol.startswith("cublasLt") else "cublas"


def read_exports(library: Path, prefixes: tuple[str, ...] = TRACED_PREFIXES) -> set[str]:
    """Returns the functions that library exports and whose names start with one of prefixes."""
    command = ["nm", "--dynamic", "--defined-only", "--format=posix", str(library)]
    output = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    symbols = (line.split() for line in output.splitlines())
    return {
        name.partition("@")[0]
        for name, symbol_type, *_ in symbols
        if symbol_type in "TW" and name.startswith(prefixes)
    }
