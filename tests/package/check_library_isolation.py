"""Checks that dlopen gives a program the system's libraries, not the portable archive's copies."""

import ctypes
from pathlib import Path


def get_mapped_files():
    return {line.split(None, 5)[-1] for line in Path("/proc/self/maps").read_text().splitlines()}


cublas = ctypes.CDLL("libcublas.so.13")
vector = ctypes.c_void_p()
assert cublas.cublasInit() == 0
assert cublas.cublasAlloc(4, 4, ctypes.byref(vector)) == 0
cublas.cublasSswap(2, vector, 1, ctypes.c_void_p(vector.value + 8), 1)
initial_files = get_mapped_files()
for name in ("libnuma", "libopenblas", "libgfortran"):
    assert any("/bundled/" in path and name in path for path in initial_files), name

for soname in ("libnuma.so.1", "libopenblas.so.0", "libgfortran.so.5"):
    ctypes.CDLL(soname)
    assert any(soname.split(".")[0] in path for path in get_mapped_files() - initial_files), soname
