"""Multiplies and solves in JAX, and prints a digest of each result."""

import hashlib

import jax
import jax.numpy as jnp
import numpy

a, b = jnp.asarray(numpy.random.default_rng(0).standard_normal((2, 256, 256), "float32"))
spd_matrix = a @ a.T + 256 * jnp.eye(256)

for result in (
    spd_matrix,
    a.astype("bfloat16") @ b.astype("bfloat16"),
    a.reshape(4, 128, 128) @ b.reshape(4, 128, 128),
    jax.jit(lambda x, y: jnp.tanh(x @ y) @ y)(a, b),
    jnp.linalg.solve(spd_matrix, b),
    jax.scipy.linalg.cho_solve(jax.scipy.linalg.cho_factor(spd_matrix), b),
    jnp.linalg.qr(a)[1],
):
    print(hashlib.sha256(numpy.asarray(result).tobytes()).hexdigest())
