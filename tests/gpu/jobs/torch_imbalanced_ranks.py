"""A worker for torchrun. Rank 1 multiplies larger matrices than the others."""

import os

import torch

size = 8192 if os.environ["RANK"] == "1" else 1024
a = torch.ones(size, size, device="cuda", dtype=torch.bfloat16)
for _ in range(20):
    a @ a
torch.cuda.synchronize()
