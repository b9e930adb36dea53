"""Tests the API table through `blastrace list` and the generator's modules."""

import sys

import pytest
from support.cli import run_blastrace
from support.paths import BUILD_CONFIG, SOURCE_DIRECTORY

sys.path.insert(0, str(SOURCE_DIRECTORY / "trace/api"))
from generator.headers import read_headers
from generator.tables import RoutineCatalog, read_other_releases


def list_functions(selector):
    return [
        line.split("(")[0].split()[0]
        for line in run_blastrace("list", selector).stdout.splitlines()
    ]


@pytest.mark.parametrize(
    ("selector", "expected_symbols"),
    [
        ("cublasSgemm", ["cublasSgemm", "cublasSgemm_v2", "cublasSgemm_v2_64"]),
        ("cublasSgemm_64", ["cublasSgemm_v2_64"]),
        ("cublasSgemm_v2", ["cublasSgemm_v2"]),
        (" CUBLASSGEMM , ! cublasSgemm_64\r\n", ["cublasSgemm", "cublasSgemm_v2"]),
        ("cublasLtMatmulDescInit", ["cublasLtMatmulDescInit_internal"]),
        ("cusolverDn[SD]potrf", ["cusolverDnDpotrf", "cusolverDnSpotrf"]),
    ],
)
def test_function_name_matches_its_suffixed_symbols(selector, expected_symbols):
    assert list_functions(selector) == expected_symbols


def test_classes_partition_the_public_functions():
    matmuls = set(list_functions("@matmul"))
    public_functions = {
        line.split("(")[0] for line in run_blastrace("list").stdout.splitlines() if "(" in line
    }
    assert matmuls == {name for name in public_functions if "gemm" in name.lower()} | {
        "cublasLtMatmul"
    }
    assert {"cusolverDnSpotrf", "cusolverDnXgesvd", "cublasDgetrfBatched"} < set(
        list_functions("@solver")
    )
    assert matmuls | set(list_functions("@solver")) | {"cublasSaxpy_v2"} < set(
        list_functions("@compute")
    )
    assert len(list_functions("@transfer")) == 16
    assert "cusolverDnSpotrf_bufferSize" in list_functions("@setup")
    assert sorted(
        list_functions("@compute") + list_functions("@transfer") + list_functions("@setup")
    ) == sorted(public_functions)
    assert "cublasSgemm_v2" not in list_functions("!@matmul")


def test_list_shows_parameters_and_default_faults():
    assert run_blastrace("list", "cublasAlloc,cublasCdotc,!*_v2*").stdout == (
        "cublasAlloc(n, elemSize, devicePtr)  @setup  error=ALLOC_FAILED  stand-in\n"
        "cublasCdotc(n, x, incx, y, incy)  @compute  "
        "error=EXECUTION_FAILED through cublasGetError  poison=  stand-in\n"
    )


@pytest.mark.parametrize(
    ("selector", "expected_message"),
    [
        ("sgemm", "Did you mean cublasSgemm?"),
        ("matmul", "Did you mean @matmul?"),
        ("*,!*", "leave no function"),
    ],
)
def test_selector_without_matches_is_rejected(selector, expected_message):
    assert expected_message in run_blastrace("list", selector, status=2).stderr


def test_every_public_function_has_a_row_in_the_routine_table():
    prototypes, enums = read_headers(BUILD_CONFIG["includes"].split(";"))
    catalog = RoutineCatalog()
    assert [
        name for name in prototypes | read_other_releases(enums) if not catalog.find_routine(name)
    ] == []
