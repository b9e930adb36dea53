"""The stand-in names an unsupported feature and exits, and detects the errors that a GPU does."""

import math
import re
import shutil
import signal
import struct
from pathlib import Path

import pytest
from support.cli import parse_statuses, read_log, record_trace
from support.paths import (
    BLASTRACE,
    BUILD_CONFIG,
    BUILD_DIRECTORY,
    CLIENT_DIRECTORY,
    EXAMPLE,
    REAL_ENV,
    make_client_argv,
)
from support.process import run_process

STANDIN_DIRECTORY = BUILD_DIRECTORY / "lib/blastrace/standin"
ILLEGAL_ADDRESS = 700
NO_LIBRARY_PATH_ENV = {"LD_LIBRARY_PATH": ""}

needs_static_runtime = pytest.mark.skipif(
    not (CLIENT_DIRECTORY / "static_runtime").exists(), reason="no libcudart_static.a"
)


def run_on_standin(*command, env=NO_LIBRARY_PATH_ENV, **options):
    """Also leaves a copy of the run's message log in the file `messages`."""
    script = '"$@"; status=$?; cp "$BLASTRACE_RUN/messages" messages; exit $status'
    argv = ["record", "--standin", "--", "sh", "-c", script, "sh", *command]
    return run_process(BLASTRACE, *argv, env=env, **options)


def run_scenario(*arguments, **options):
    return run_on_standin(*make_client_argv("standin_limits", *arguments), **options)


def read_unsupported_features():
    """Parses the records of trace/ipc/message.h, and returns each MESSAGE_STANDIN_UNSUPPORTED."""
    header = struct.Struct("12xHH")
    log, features = Path("messages").read_bytes(), []
    while log:
        message_type, size = header.unpack_from(log)
        if message_type == 1:
            features.append(log[header.size :][:size].decode())
        log = log[header.size + size + 1 :]
    return features


def assert_exits_unsupported(command, name, **options):
    result = run_on_standin(*command, status=127, **options)
    (feature,) = read_unsupported_features()
    assert name in feature
    assert f"blastrace: the stand-in has no {feature}." in result.stderr
    return result.stderr


@pytest.mark.parametrize(
    ("arguments", "name"),
    [
        (["create_lt_handle"], "cublasLtCreate"),
        (["create_graph"], "cudaGraphCreate"),
        (["call_symbol", "libcublas.so.12", "cublasXtCreate"], "cublasXtCreate"),
        (["call_symbol", "libcusolver.so.12", "cusolverDnDsygvd"], "cusolverDnDsygvd"),
        (["call_symbol", "libcusolver.so.11", "cusolverSpCreate"], "cusolverSpCreate"),
        (["call_symbol", "libcudart.so.12", "cudaStreamEndCapture_ptsz"], "cudaStreamEndCapture"),
        (["call_symbol", "libcuda.so.1", "cuInit"], "cuInit"),
        (["launch_kernel"], "the kernel relax"),
        (["multiply_int8"], "cublasGemmEx for 8-bit integers"),
        (["pass_64_bit_stride"], "cublasSscal_v2_64 for incx beyond 32 bits"),
    ],
)
def test_unsupported_feature_exits_and_is_named(arguments, name):
    assert_exits_unsupported(make_client_argv("standin_limits", *arguments), name)


@pytest.mark.parametrize("cuda_major", [12, 13])
def test_supports_cuda_12_and_13(cuda_major):
    output = run_scenario(
        "call_symbol", f"libcublas.so.{cuda_major}", "cublasGetCudartVersion"
    ).stdout
    assert int(output) // 1000 == cuda_major


@needs_static_runtime
def test_static_runtime_call_exits_and_suggests_cudart_shared():
    message = assert_exits_unsupported(
        make_client_argv("static_runtime", "use"), "statically linked CUDA runtime"
    )
    assert re.search("static_runtime uses one.* -cudart shared", message)


@needs_static_runtime
def test_unused_static_runtime_is_accepted():
    assert run_on_standin(*make_client_argv("static_runtime")).stdout == "5\n"


def test_private_copy_of_nvidia_runtime_is_unsupported():
    runtime = shutil.copy(BUILD_CONFIG["libraries"][3], "./private.so")
    assert_exits_unsupported(
        make_client_argv("standin_limits", "call_symbol", runtime, "cudaDeviceSynchronize"),
        "CUDA runtime",
    )


@pytest.mark.skipif(not shutil.which("nvcc"), reason="no nvcc")
def test_nvcc_program_runs_until_kernel_launch():
    Path("twice.cu").write_text(
        """
        __device__ float factor = 2;
        __global__ void twice(float *x) { *x *= factor; }
        int main(int argc, char **) {
            float *x;
            if (cudaMalloc(&x, 4) || cudaMemset(x, 0, 4) || cudaStreamSynchronize(0)) return 1;
            if (argc > 1) twice<<<1, 1>>>(x);
        }
        """
    )
    run_process(
        "nvcc", "-cudart", "shared", "--default-stream", "per-thread", "twice.cu", env=REAL_ENV
    )
    run_on_standin("./a.out")
    assert_exits_unsupported(["./a.out", "launch"], "the kernel twice(float*)")


def test_nvidia_libraries_are_not_loaded_even_if_on_library_path():
    for env in (NO_LIBRARY_PATH_ENV, REAL_ENV):
        mapped = set(re.findall(r"/\S+", run_scenario("print_memory_maps", env=env).stdout))
        cuda_libraries = {Path(file) for file in mapped if re.match("lib(cu|nv)", Path(file).name)}
        assert {file.parent for file in cuda_libraries} == {STANDIN_DIRECTORY.resolve()}


def test_openblas_is_loaded_lazily():
    assert "openblas" in run_scenario("print_memory_maps").stdout
    assert "openblas" not in run_on_standin("cat", "/proc/self/maps").stdout


def test_unloadable_openblas_is_reported():
    Path("libopenblas.so.0").write_text("not a library")
    assert_exits_unsupported(
        make_client_argv("standin_limits", "share_handle_between_threads"),
        "libopenblas.so.0",
        env={"LD_LIBRARY_PATH": "."},
    )


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        ("host", "cublasSscal_v2, x is not in device memory"),
        ("freed", "cublasSscal_v2, x is not in device memory"),
        ("overrun", "cublasSscal_v2, x runs past the end of its device memory"),
        ("pointer_mode", "cublasSscal_v2, alpha is not in device memory"),
        ("pivots", "cusolverDnSgetrs, devIpiv names a row outside the matrix"),
    ],
)
def test_illegal_address_is_reported_and_sticky_until_device_reset(misuse, message):
    result = run_scenario("misuse_memory", misuse)
    assert parse_statuses(result.stdout) == [("cudaStreamSynchronize", ILLEGAL_ADDRESS)]
    assert message in result.stderr


def test_managed_memory_counts_as_device_memory():
    assert parse_statuses(run_scenario("misuse_memory", "managed").stdout) == [
        ("cudaStreamSynchronize", 0)
    ]


def test_device_scalar_in_host_pointer_mode_raises_sigsegv():
    result = run_scenario("misuse_memory", "alpha", status=128 + signal.SIGSEGV)
    assert "alpha is in device memory" in result.stderr


def test_rejects_arguments_with_undefined_behavior_on_gpu():
    not_initialized, solver_invalid, blas_invalid = 1, 3, 7
    assert parse_statuses(run_scenario("pass_undefined_arguments").stdout) == [
        ("cusolverDnSetStream", not_initialized),
        ("cusolverDnGetStream", not_initialized),
        ("cusolverDnSgetrf", solver_invalid),
        ("cusolverDnXgetrf", solver_invalid),
        ("cusolverDnSgebrd", solver_invalid),
        ("cublasGemmEx", blas_invalid),
        ("cublasGemmBatchedEx", blas_invalid),
        ("cublasGemmStridedBatchedEx", blas_invalid),
    ]


def test_ownership_query_matches_live_allocations():
    """The client checks each address range, and exits with 3 at the first incorrect result."""
    assert run_scenario("check_ownership", status=None).returncode == 0


def test_threads_share_handle_when_program_defines_blas_symbols():
    assert "recorded 10,002 calls" in run_scenario("share_handle_between_threads").stderr


def encode_half(value):
    try:
        return struct.unpack("H", struct.pack("e", float(value)))[0]
    except OverflowError:
        return encode_half(math.copysign(math.inf, value))


def encode_bfloat16(value):
    (bits,) = struct.unpack("I", struct.pack("f", value))
    return (bits + 0x7FFF + (bits >> 16 & 1)) >> 16


def test_16_bit_results_round_to_nearest_even():
    ties = [1 + steps * 2.0**-bits for steps in (1, 2, 3) for bits in (8, 11)]
    small = [steps * 2.0**-25 for steps in (1, 3, 2047, 2048)] + [2.0**-130]
    large = [2 - 2.0**-12, 65504, 65519, 65520, 3.4e38, math.inf]
    values = ties + small + large + [-value for value in ties + large]
    output = run_scenario("print_rounded_bits", *(float(value).hex() for value in values)).stdout
    actual = [[int(field) for field in line.split()] for line in output.splitlines()]
    assert actual == [[encode_half(value), encode_bfloat16(value)] for value in values]


def test_non_finite_input_sets_dev_info_without_trap_or_message():
    assert run_scenario("factorize_non_finite").stdout == "2 1 1\n"


def test_large_decompositions_preserve_matrix_trace():
    # TSan does not see the synchronization between OpenBLAS's threads.
    threads = {"OPENBLAS_NUM_THREADS": "1"} if BUILD_CONFIG["sanitize"] == "thread" else {}
    assert (
        run_scenario("decompose_large_matrix", env=NO_LIBRARY_PATH_ENV | threads).stdout.split()
        == [f"{300 * 301 / 2:.3f}"] * 2
    )


def test_complex_gemv_tolerates_openblas_overread():
    assert run_scenario("run_gemv_before_guard_page").stdout == f"{6 * 3}\n"


def test_dev_info_is_recorded():
    rule = "--inject=cusolverDnDpotrf:when=2:info=3"
    record_trace([EXAMPLE], "--standin", rule, env=NO_LIBRARY_PATH_ENV, status=1)
    assert [call["dev_info"] for call in read_log("--where=@solver")] == [0, 0, 3]
    assert [call["function"] for call in read_log("--failed")] == ["cusolverDnDpotrf"]
