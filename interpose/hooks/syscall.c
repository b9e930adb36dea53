/*
 * The hook on syscall(), which sends SYS_close and SYS_close_range through the descriptor hooks.
 * It can run before a sanitizer has initialized, so this file is never instrumented.
 */
#include <sys/syscall.h>
#include <unistd.h>

#include "interpose/hooks/file_descriptors.h"
#include "interpose/resolve/next_symbol.h"
#include "trace/loader/dynamic_symbols.h"

void *select_target_for_syscall(const struct hooked_call *call)
{
    int64_t number = call->arguments[0].i;
    return number == SYS_close || number == SYS_close_range ? (void *)descriptors_handle_syscall
                                                            : (void *)NEXT(syscall);
}
