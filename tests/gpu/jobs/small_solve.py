"""A matmul, a Cholesky factorization and a solve, in PyTorch or CuPy."""

import importlib
import sys

library = importlib.import_module(sys.argv[1])
matrix = library.eye(32, device="cuda") if sys.argv[1] == "torch" else library.eye(32)
matrix = (matrix + 1) @ (matrix + 1)
print(float(library.linalg.solve(library.linalg.cholesky(matrix), matrix).sum()))
