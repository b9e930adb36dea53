# Validates the arguments of BLAS and LAPACK calls, and computes their results with OpenBLAS.
add_module(UNSANITIZED USES trace/api/parameter_kind.h trace/loader/bundled.h tools/standin/device)
