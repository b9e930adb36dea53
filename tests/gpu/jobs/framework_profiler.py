"""Calls before, during and after a framework's profiler. Prints 0 if that recorded no kernel."""

import gzip
import sys
from pathlib import Path


def profile_torch(is_profiler_first):
    import torch

    def run_matmul(n):
        x = torch.ones(n, n, device="cuda")
        (x @ x).sum().item()

    if not is_profiler_first:
        run_matmul(128)
    for _ in range(2):
        with torch.profiler.profile() as profile:
            run_matmul(256)
        print(sum("gemm" in event.name.lower() for event in profile.events()))
    run_matmul(512)


def profile_jax(is_profiler_first):
    import jax

    def run_cholesky(n):
        jax.numpy.linalg.cholesky(jax.numpy.eye(n)).block_until_ready()

    if not is_profiler_first:
        run_cholesky(128)
    with jax.profiler.trace("jax-trace"):
        run_cholesky(256)
    (trace,) = Path("jax-trace").rglob("*.trace.json.gz")
    print(int(gzip.decompress(trace.read_bytes()).count(b"kernel_details") > 0))
    run_cholesky(512)


{"torch": profile_torch, "jax": profile_jax}[sys.argv[1]](sys.argv[2] == "first")
