"""Prints the sum of each matmul's result, and its mean duration on stderr."""

import sys
import time

import torch

REPEAT_COUNT = 20

torch.manual_seed(0)
for size in (32, 512, 8192):
    a = torch.randn(size, size, device="cuda", dtype=torch.bfloat16)
    print((a @ a).float().sum().item())
    start = time.perf_counter()
    for _ in range(REPEAT_COUNT):
        a @ a
    torch.cuda.synchronize()
    print(f"{size}: {(time.perf_counter() - start) / REPEAT_COUNT * 1e6:.0f} us", file=sys.stderr)
