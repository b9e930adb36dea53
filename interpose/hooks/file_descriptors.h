/* The part of the file descriptor hooks that the hook on syscall() shares. */
#pragma once

/* Implements syscall() for `number` SYS_close or SYS_close_range. */
long descriptors_handle_syscall(long number, long argument1, long argument2, long argument3);
