"""Two layers, inside NVTX ranges. With `overflow`, the second overflows half precision."""

import contextlib
import sys

import torch

torch.manual_seed(0)
torch.set_default_device("cuda")
first = torch.nn.Linear(256, 512).half()
second = torch.nn.Linear(512, 128).half()
x = torch.ones(64, 256).half()
if "overflow" in sys.argv:
    with torch.no_grad():
        first.weight.fill_(1)  # each output is about 256
        second.weight[7] = 1  # the sum of 512 of them exceeds 65,504

with torch.autograd.profiler.emit_nvtx() if "emit" in sys.argv else contextlib.nullcontext():
    for _ in range(3):
        with torch.cuda.nvtx.range("first"):
            hidden = first(x)
        with torch.cuda.nvtx.range("second"):
            y = second(hidden)
        y.float().sum().backward()
print(y.float().sum().item())
