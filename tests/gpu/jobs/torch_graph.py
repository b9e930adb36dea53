"""Replays a linear layer 20 times from a CUDA graph, captured manually or by torch.compile."""

import sys

import torch

torch.manual_seed(0)
torch.set_grad_enabled(False)
layer = torch.nn.Linear(1024, 768).to("cuda", torch.bfloat16)
x = torch.randn(96, 1024, device="cuda", dtype=torch.bfloat16)
if sys.argv[1] == "compile":
    compiled = torch.compile(layer, mode="reduce-overhead")
    for _ in range(21):
        y = compiled(x).clone()
else:
    layer(x)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        y = layer(x)
    for _ in range(20):
        graph.replay()
print(y.float().sum().item())
