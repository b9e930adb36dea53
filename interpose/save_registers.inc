/* Macros that preserve every argument register of the x86-64 System V ABI across a C call. */
#define SAVED_SIZE 184

.macro save_arguments
    sub $SAVED_SIZE, %rsp
    .cfi_adjust_cfa_offset SAVED_SIZE
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7
    movups %xmm\n, 16 * \n(%rsp)
    .endr
    mov %rdi, 128(%rsp)
    mov %rsi, 136(%rsp)
    mov %rdx, 144(%rsp)
    mov %rcx, 152(%rsp)
    mov %r8, 160(%rsp)
    mov %r9, 168(%rsp)
    mov %rax, 176(%rsp)
.endm

/* Jumps to the address in %rax, with the original arguments and return address. */
.macro restore_arguments_and_jump
    mov %rax, %r11
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7
    movups 16 * \n(%rsp), %xmm\n
    .endr
    mov 128(%rsp), %rdi
    mov 136(%rsp), %rsi
    mov 144(%rsp), %rdx
    mov 152(%rsp), %rcx
    mov 160(%rsp), %r8
    mov 168(%rsp), %r9
    mov 176(%rsp), %rax
    add $SAVED_SIZE, %rsp
    .cfi_adjust_cfa_offset -SAVED_SIZE
    jmp *%r11
.endm

.section .note.GNU-stack, "", @progbits
