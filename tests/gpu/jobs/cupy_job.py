"""Multiplies and solves in CuPy, and prints a digest of each result."""

import hashlib

import cupy
import numpy

a, b = cupy.asarray(numpy.random.default_rng(0).standard_normal((2, 256, 256), "float32"))
spd_matrix = a @ a.T + 256 * cupy.eye(256, dtype="float32")

for result in (
    spd_matrix,
    a.astype("float64") @ b.astype("float64"),
    a.astype("float16") @ b.astype("float16"),
    a.reshape(4, 128, 128) @ b.reshape(4, 128, 128),
    cupy.linalg.solve(spd_matrix, b),
    cupy.linalg.cholesky(spd_matrix),
    cupy.linalg.qr(a)[1],
):
    print(hashlib.sha256(result.get().tobytes()).hexdigest())
