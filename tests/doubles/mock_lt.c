/* The mock cublasLt, which reports the release that it was built as. */
#include <cublasLt.h>

size_t cublasLtGetVersion(void)
{
    return MOCK_RELEASE;
}
