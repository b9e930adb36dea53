"""The expected output of the fault_effects client, with both a GPU and the stand-in."""

# (scenario, rule, expected stdout)
CASES = [
    ("matrix", "cublasSgemm:poison=nan", "1 nan 3 1 3 3 1 1\n"),
    ("matrix", "cublasSgemm:poison=inf:delay=1ms", "1 inf 3 1 3 3 1 1\n"),
    ("pointer_array", "@matmul:poison=nan", "1 nan 3 1 3 3 1 1\n"),
    ("scalar", "cublasSasum:poison=inf", "inf\n1 inf 1 1 1 1 1 1\n"),
    ("factorization", "@solver:info=3", "3 3f800000\n"),
]
