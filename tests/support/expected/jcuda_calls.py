"""The functions that JCuda's bindings call and check, by the client that calls them."""

TRANSFER_FUNCTIONS = [
    f"cublas{direction}{kind}{suffix}"
    for direction in ("Set", "Get")
    for kind in ("Vector", "Matrix")
    for suffix in ("", "Async")
]
HELPER_FUNCTIONS = [
    f"cublas{n}" for n in ("Init", "Shutdown", "Alloc", "Free", "GetError", "SetKernelStream")
]
COMPLEX_FUNCTIONS = [
    f"cublasC{n}" for n in ("axpy", "copy", "dotc", "dotu", "gbmv", "gemm", "gemv", "gerc", "geru")
]

HANDLE_FUNCTIONS = [f"cusolverDn{name}" for name in ("Create", "Destroy", "SetStream", "GetStream")]
SOLVER_FUNCTIONS = [
    f"cusolverDn{precision}{routine}{suffix}"
    for precision in "SDCZ"
    for routine in (
        *("potrf", "potrs", "getrf", "laswp", "getrs", "geqrf", "gebrd", "gesvd", "sytrf"),
        *(("ormqr", "sytrd") if precision in "SD" else ("unmqr", "hetrd")),
    )
    for suffix in (("",) if routine in ("potrs", "laswp", "getrs") else ("", "_bufferSize"))
]

FUNCTIONS_BY_CLIENT = {
    "legacy": HELPER_FUNCTIONS + TRANSFER_FUNCTIONS + COMPLEX_FUNCTIONS,
    "solver": HANDLE_FUNCTIONS + SOLVER_FUNCTIONS,
}
CLIENT_FUNCTION_PAIRS = [
    (client, function)
    for client, functions in FUNCTIONS_BY_CLIENT.items()
    for function in functions
]

# The output of `legacy error_value` when its GEMM calls fail with INVALID_VALUE.
ERROR_VALUE_OUTPUT = """\
after a failure 7
read again 0
after a later BLAS call 0
after helpers 7
after a new start 0
"""
