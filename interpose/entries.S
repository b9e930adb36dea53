/*
 * The exported symbols. Each has NVIDIA's version as a hidden version (name@version, not
 * name@@version): a caller linked against that library binds to it, while dlsym and callers of
 * other versions skip it.
 */
#include "interpose/dispatch_layout.h"
#include "interpose/resolve/state.h"
#include "interpose/save_registers.inc"

.set table_offset, 0

.macro entry_point
    lea dispatch_table + table_offset(%rip), %r11
    jmp dispatch
    .balign ENTRY_POINT_SIZE, 0xcc
    .set table_offset, table_offset + DISPATCH_ENTRY_SIZE
.endm

.macro exported_entry_point name, version
    .globl "entry.\name\().\version"
    .type "entry.\name\().\version", @function
    .size "entry.\name\().\version", ENTRY_POINT_SIZE
    .symver "entry.\name\().\version", \name@\version, remove
"entry.\name\().\version":
    entry_point
.endm

.macro function name, cuda12_version, cuda13_version
    exported_entry_point \name, \cuda12_version
    exported_entry_point \name, \cuda13_version
    .rept MAX_LIBRARY_INSTANCES - 2
    entry_point
    .endr
.endm

.text
.balign ENTRY_POINT_SIZE
.globl entry_points, slow_path_trampoline
.hidden entry_points, slow_path_trampoline
entry_points:
    .cfi_startproc
#include "entries.inc"

/* %r11 points to the dispatch entry. %r10 and %r11 carry no argument in the System V ABI. */
dispatch:
    mov DISPATCH_ENABLED_FLAG(%r11), %r10
    test %r10, %r10
    jz slow_path_trampoline
    cmpl $0, (%r10)
    jne .Lenabled
.Lforward:
    jmp *DISPATCH_REAL_FUNCTION(%r11)
.Lenabled:
    mov call_depth@gottpoff(%rip), %r10
    mov %fs:(%r10), %r10d
    test DISPATCH_SKIPPED_DEPTH_MASK(%r11), %r10d
    jnz .Lforward
    mov current_dispatch_entry@gottpoff(%rip), %r10
    mov %r11, %fs:(%r10)
    jmp *DISPATCH_WRAPPER(%r11)

slow_path_trampoline:
    save_arguments
    mov %r11, %rdi
    mov SAVED_SIZE(%rsp), %rsi /* the return address */
    call slow_path_get_target
    restore_arguments_and_jump
    .cfi_endproc
