"""The expected --check-numerics findings for the client `overflows`, with or without a GPU."""

from support.cli import read_report

# For each scenario: the origin, the value, the element, and the input that was not finite.
CASES = {
    "nan_input": ("input", "NaN", "C[0,1]", "C"),
    "infinite_alpha": ("input", "Inf", "C[0,0]", "alpha"),
    "device_scalars": ("call", "Inf", "C[1,0]", None),
    "unreferenced_triangle": ("call", "Inf", "x[0]", None),
    "negative_increment": ("call", "Inf", "y[2]", None),
    "trmv_negative_increment": ("call", "Inf", "x[0]", None),
    "diagonal_band": ("call", "Inf", "x[1]", None),
    "imaginary_part": ("call", "Inf", "x[2]", None),
    "in_place": ("call", "Inf", "C[0,1]", None),
    "pointer_array": ("call", "Inf", "Carray[0,0], batch index 2", None),
    "host_result": ("call", "Inf", "result[0]", None),
    "return_value": ("call", "Inf", "return_value", None),
    "invalid_argument": ("call", "Inf", "C[1,0]", None),
} | {f"large_batch {index}": ("call", "Inf", "C[77,41], batch index 2", None) for index in range(4)}

LT_CASES = {
    "lt_biased": ("call", "Inf", "D[1,0]", None),
    "lt_infinite_bias": ("input", "Inf", "D[1,0]", "bias"),
    "lt_row_major": ("call", "Inf", "D[0,1]", None),
}


def read_non_finite_findings():
    """Returns the findings in the form of CASES, and asserts that the trace is complete."""
    summary = read_report()
    assert (summary["lost_events"], summary["warnings"]) == (0, [])
    keys = ("origin", "value", "element", "input")
    return [tuple(finding[key] for key in keys) for finding in summary["non_finite"]]
