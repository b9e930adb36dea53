/*
 * Hooks on functions that use their return address, or whose arguments C cannot forward. Each calls
 * a C function that selects a target, then jumps there with the caller's registers and stack
 * intact.
 */
#include "interpose/save_registers.inc"
#include "interpose/hooks/cupti_functions.h"

/* `selector` receives a struct hooked_call (interpose/resolve/next_symbol.h). */
.macro hook name, selector
    .globl \name
    .type \name, @function
\name:
    .cfi_startproc
    save_arguments
    lea 128(%rsp), %rdi
    call \selector
    restore_arguments_and_jump
    .cfi_endproc
    .size \name, . - \name
.endm

.text
hook dlsym, select_target_for_dlsym
hook dlvsym, select_target_for_dlvsym
hook dlmopen, select_target_for_dlmopen
.irp name, execve, execv, execvp, execvpe, execl, execlp, execle, posix_spawn, posix_spawnp, system, popen
hook \name, select_target_for_\name
.endr
hook syscall, select_target_for_syscall
hook _exit, select_target_for_exit
hook _Exit, select_target_for_exit
hook quick_exit, select_target_for_quick_exit
hook pthread_create, select_target_for_pthread_create

/*
 * These have hidden versions, as in entries.S. ncu's preload also hooks dlopen, and finds its own
 * file from that function's address, so its unversioned reference must not bind here.
 */
.irp version, GLIBC_2.2.5, GLIBC_2.34
hook hook.dlopen.\version, select_target_for_dlopen
.symver hook.dlopen.\version, dlopen@\version, remove
.endr

/* Hidden versions also keep dlsym from finding these in a process that lacks their library. */
.macro linked_hook name, soname, selector
    .pushsection .rodata
1:  .asciz "\name"
2:  .asciz "\soname"
    .popsection
    .globl "hook.\name\().\soname"
    .type "hook.\name\().\soname", @function
    .symver "hook.\name\().\soname", \name@\soname, remove
"hook.\name\().\soname":
    .cfi_startproc
    save_arguments
    lea 1b(%rip), %rdi
    lea 2b(%rip), %rsi
    call \selector
    restore_arguments_and_jump
    .cfi_endproc
.endm

.macro linked_hooks name, library, selector
    linked_hook \name, \library\().so.12, \selector
    linked_hook \name, \library\().so.13, \selector
.endm

#define CUPTI_HOOKS(name) linked_hooks name, libcupti, select_target_for_cupti;
CUPTI_EXCLUSIVE_FUNCTIONS(CUPTI_HOOKS)
linked_hooks cudaProfilerStart, libcudart, select_target_for_profiler
linked_hooks cudaProfilerStop, libcudart, select_target_for_profiler
