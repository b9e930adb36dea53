"""Locates the programs and libraries of clients/linkage. dl_driver.c defines their steps."""

from support.paths import BUILD_DIRECTORY, make_library_env

TESTS_BUILD_DIRECTORY = BUILD_DIRECTORY / "tests"
LINKAGE_DIRECTORY = TESTS_BUILD_DIRECTORY / "linkage"
# Each release has its own sonames, so all of them can be on LD_LIBRARY_PATH at once.
LINKAGE_ENV = make_library_env(
    LINKAGE_DIRECTORY,
    *(TESTS_BUILD_DIRECTORY / name for name in ("mock12", "mock13", "mock14", "renamed")),
)
VERSION_FUNCTION = "cublasGetVersion_v2"
# Instances of cuBLAS 13 that return the versions 131 and 132. The mock returns 13.
SECOND_CUBLAS = TESTS_BUILD_DIRECTORY / "second/libcublas.so.13"
RENAMED_CUBLAS = TESTS_BUILD_DIRECTORY / "renamed/libcublas-1a2b3c4d.so.13"


def make_linkage_argv(name, *steps):
    return [LINKAGE_DIRECTORY / name, *steps]


def make_dl_driver_argv(*steps):
    """Returns the argv of dl_driver, which is not linked to cuBLAS."""
    return make_linkage_argv("dl_driver", *steps)
