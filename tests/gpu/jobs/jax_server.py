"""Runs as many steps as each input line specifies. XLA puts a step's four matmuls in a graph."""

import os
import sys

os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
os.environ["XLA_FLAGS"] = (
    "--xla_gpu_enable_triton_gemm=false --xla_gpu_graph_min_graph_size=1"
    " --xla_gpu_enable_command_buffer=FUSION,CUBLAS,CUBLASLT"
)

import jax


@jax.jit
def forward(weights, x):
    for _ in range(4):
        x = jax.numpy.tanh(x @ weights)
    return x


weights = jax.random.normal(jax.random.key(0), (512, 512)) / 23
x = weights[:96]
print("ready", flush=True)
for line in sys.stdin:
    for _ in range(int(line)):
        forward(weights, x).block_until_ready()
    print("done", flush=True)
