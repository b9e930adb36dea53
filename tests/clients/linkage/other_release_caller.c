/* Calls each function of other_releases.txt with zeros, and prints its status. */
#include <stdio.h>

#include "tests/clients/linkage/common.h"

#define EIGHT_ZEROS 0L, 0L, 0L, 0L, 0L, 0L, 0L, 0L
#define FUNCTION(name)                                                                             \
    int name(long, ...);                                                                           \
    printf(#name " %d\n", name(EIGHT_ZEROS, EIGHT_ZEROS, EIGHT_ZEROS, EIGHT_ZEROS));

int get_version(void)
{
#include "cublas.inc"
#include "cublasLt.inc"
#include "cusolver.inc"
    return 0;
}
