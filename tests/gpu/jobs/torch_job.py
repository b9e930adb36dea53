"""Multiplies and solves in PyTorch, and prints a digest of each result."""

import hashlib

import torch

torch.manual_seed(0)
torch.set_default_device("cuda")
a, b = torch.randn(2, 256, 256)
spd_matrix = a @ a.T + 256 * torch.eye(256)

for result in (
    spd_matrix,
    a.double() @ b.double(),
    torch.nn.functional.linear(a.bfloat16(), b.bfloat16(), b[0].bfloat16()).float(),
    a.view(4, 128, 128) @ b.view(4, 128, 128),
    torch.linalg.solve(spd_matrix, b),
    torch.cholesky_solve(b, torch.linalg.cholesky(spd_matrix)),
    torch.linalg.qr(a).R,
):
    print(hashlib.sha256(result.cpu().numpy().tobytes()).hexdigest())
