/* Calls every exported function of the spy library twice, and checks the received arguments. */
#include <sys/mman.h>

#include "tests/doubles/spy.h"

int main(void)
{
    char *arena =
        mmap((void *)SPY_ARENA, (size_t)SPY_BUFFER_COUNT * SPY_BUFFER_SIZE, PROT_READ | PROT_WRITE,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
    if (arena == MAP_FAILED)
        return 2;
    for (int slot = 0; slot < SPY_BUFFER_COUNT; slot++)
        for (int offset = 0; offset < SPY_BUFFER_SIZE; offset++)
            *arena++ = (char)((slot * 7 + offset * 3) % 60 + 1);
    call_modern();
    call_legacy();
    return spy_print_summary() != 0;
}
