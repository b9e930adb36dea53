"""Factorizes matrices with torch.linalg. Some are singular, so cuSOLVER sets devInfo."""

import torch

torch.manual_seed(0)
torch.set_default_device("cuda")

regular = torch.randn(2048, 2048, dtype=torch.float64)
for _ in range(4):
    torch.linalg.lu_factor(regular)

singular = torch.randn(600, 600)
singular[:, 2] = 0
print("LU:", torch.linalg.lu_factor_ex(singular).info.item())

batch = torch.eye(32, dtype=torch.float64).repeat(128, 1, 1)
batch[7, 5, 5] = -1
print("Cholesky:", torch.linalg.cholesky_ex(batch).info[7].item())
