"""Runs a linear layer as each line "COMMAND COUNT" specifies, synchronizes and prints "done"."""

import contextlib
import sys

import torch

torch.manual_seed(0)
torch.set_grad_enabled(False)
layer = torch.nn.Linear(1024, 768).to("cuda", torch.bfloat16)
x = torch.randn(96, 1024, device="cuda", dtype=torch.bfloat16)
expected = layer(x)
graph = torch.cuda.CUDAGraph()


def trigger_sticky_error():
    """Causes a sticky CUDA error in a PyTorch kernel, and then calls cuBLAS."""
    a = torch.ones(64, 64, device="cuda")
    result = torch.mm(a, a)
    invalid_index = torch.tensor([1000], device="cuda")
    with contextlib.suppress(RuntimeError):
        a[invalid_index]
        torch.cuda.synchronize()
    torch.mm(a, a, out=result)


def capture_and_replay():
    """Captures another graph, and launches it 100 times."""
    other = torch.cuda.CUDAGraph()
    with torch.cuda.graph(other):
        for _ in range(20):
            z = layer(x)
    for _ in range(100):
        other.replay()
    assert torch.allclose(z, expected, rtol=0.02, atol=0.02)


print("ready", flush=True)
for line in sys.stdin:
    command, count = line.split()
    for _ in range(int(count)):
        if command == "capture":
            with torch.cuda.graph(graph):
                y = layer(x)
        elif command == "check":
            assert torch.allclose(y, expected, rtol=0.02, atol=0.02)
        else:
            {
                "replay": graph.replay,
                "eager": lambda: layer(x[:32]),
                "start": torch.cuda.profiler.start,
                "stop": torch.cuda.profiler.stop,
                "recapture": capture_and_replay,
                "fault": trigger_sticky_error,
            }[command]()
    torch.cuda.synchronize()
    print("done", flush=True)
