"""A benchmark worker (see worker.h) for steps of real models.

models.py [--profile] [--after-stop] [--after-capture] IN OUT
"""

import contextlib
import functools
import os
import sys
import time
from collections.abc import Callable
from typing import Any

# Runs a batch of steps, and returns the mean time of one in ns.
BatchTimer = Callable[[], float]


def time_steps(step: Callable[[], object], count: int, synchronize: Callable[[], object]) -> float:
    synchronize()
    start = time.perf_counter_ns()
    for _ in range(count):
        step()
    synchronize()
    return (time.perf_counter_ns() - start) / count


def create_gpt2_decode() -> BatchTimer:
    """GPT-2's own architecture with random weights, which do not affect the time."""
    import torch
    from transformers import GPT2Config, GPT2LMHeadModel

    with torch.device("cuda"):
        model = GPT2LMHeadModel(GPT2Config()).to(torch.bfloat16).eval()
        prompt = torch.arange(32).unsqueeze(0)

    def time_batch() -> float:
        with torch.inference_mode():
            cache = model(prompt, use_cache=True).past_key_values
            token = prompt[:, :1]
            return time_steps(
                lambda: model(token, past_key_values=cache), 8, torch.cuda.synchronize
            )

    return time_batch


def create_graph_replay() -> BatchTimer:
    """A CUDA graph of 24 small linear layers."""
    import torch

    layers = [m for _ in range(24) for m in (torch.nn.Linear(768, 768), torch.nn.GELU())]
    model = torch.nn.Sequential(*layers).to("cuda", torch.bfloat16).requires_grad_(False)
    inputs = torch.randn(1, 768, device="cuda", dtype=torch.bfloat16)
    model(inputs)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        model(inputs)
    graph.tensors = model, inputs  # which must outlive it
    return lambda: time_steps(graph.replay, 50, torch.cuda.synchronize)


def create_training_step() -> BatchTimer:
    import torch

    layers = [m for _ in range(4) for m in (torch.nn.Linear(4096, 4096), torch.nn.GELU())]
    model = torch.nn.Sequential(*layers).to("cuda", torch.bfloat16)
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-4)
    inputs = torch.randn(16384, 4096, device="cuda", dtype=torch.bfloat16)

    def run_step() -> None:
        optimizer.zero_grad()
        model(inputs).square().mean().backward()
        optimizer.step()

    return lambda: time_steps(run_step, 3, torch.cuda.synchronize)


def create_jax_step() -> BatchTimer:
    import jax

    weights = jax.random.normal(jax.random.key(0), (8, 512, 512)) / 23

    def run_layers(weights: Any, x: Any) -> Any:
        for layer in weights:
            x = jax.numpy.tanh(x @ layer)
        return x

    forward = jax.jit(run_layers)
    x = weights[0]
    return lambda: time_steps(lambda: forward(weights, x).block_until_ready(), 200, lambda: None)


def create_cupy_solve() -> BatchTimer:
    import cupy

    matrix = cupy.random.rand(128, 128) + 128 * cupy.eye(128)
    synchronize = cupy.cuda.Device().synchronize
    return lambda: time_steps(lambda: cupy.linalg.solve(matrix, matrix), 100, synchronize)


WORKLOADS = {
    "gpt2_decode": create_gpt2_decode,
    "graph_replay": create_graph_replay,
    "training_step": create_training_step,
    "jax_step": create_jax_step,
    "cupy_solve": create_cupy_solve,
}


@functools.cache
def get_batch_timer(workload: str) -> BatchTimer:
    return WORKLOADS[workload]()


def create_profiler() -> Any:
    if "--profile" not in sys.argv:
        return contextlib.nullcontext()
    import torch

    return torch.profiler.profile()


def record_one_batch() -> None:
    import torch

    time_batch = get_batch_timer("gpt2_decode")
    torch.cuda.profiler.start()
    time_batch()
    torch.cuda.profiler.stop()


if "--after-stop" in sys.argv:
    record_one_batch()
if "--after-capture" in sys.argv:
    get_batch_timer("graph_replay")
with open(sys.argv[-2]) as requests, open(sys.argv[-1], "w") as replies:
    for request in requests:
        batch_timer = get_batch_timer(request.strip())
        with create_profiler():
            ns = batch_timer()
        print(ns, os.getpid(), file=replies, flush=True)
