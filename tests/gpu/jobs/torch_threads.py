"""Trains and solves on short-lived threads, so that PyTorch reuses handles across threads."""

from concurrent.futures import ThreadPoolExecutor

import torch


def run_step(size):
    layer = torch.nn.Linear(size, size + 1).to("cuda", torch.float16)
    layer(torch.randn(96, size, device="cuda", dtype=torch.float16)).float().sum().backward()
    a = torch.randn(size, size, device="cuda")
    spd_matrix = a @ a.T + size * torch.eye(size, device="cuda")
    results = torch.dot(a[0], a[1]), torch.linalg.eigvalsh(spd_matrix), torch.linalg.inv(spd_matrix)
    return sum(result.sum().item() for result in results)


run_step(64)  # PyTorch loads its solvers on first use, which is not thread-safe
for _ in range(2):
    with ThreadPoolExecutor(3) as pool:
        print(*pool.map(run_step, [64, 100, 128] * 2))
