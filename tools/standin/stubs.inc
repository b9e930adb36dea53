/* Weak, so that a C definition overrides a stub. tools/elf/standin_exports.c relies on that. */
.macro stub name
    .text
    .weak \name
    .type \name, @function
\name:
.endm

.macro unsupported_stub name
    stub \name
    lea 1f(%rip), %rdi
    jmp blastrace_exit_needs_gpu@PLT
    .section .rodata
1:  .asciz "\name"
.endm

.macro alias_stub name, target
    stub \name
    jmp \target@PLT
.endm

    .section .note.GNU-stack, "", @progbits
