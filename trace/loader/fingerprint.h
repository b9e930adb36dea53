/* A substitute for the GNU build ID, which distinguishes an ELF file from a rebuild of it. */
#pragma once

#include <elf.h>
#include <stddef.h>
#include <stdint.h>

enum { FINGERPRINT_TEXT_SIZE = sizeof "layout-" + 16 };

/*
 * Both write FINGERPRINT_TEXT_SIZE bytes to `text`. A loaded object and its file have the same
 * fingerprint.
 */
void fingerprint_hash_loaded_object(const Elf64_Phdr *segments, size_t segment_count,
                                    uintptr_t base, char *text);
void fingerprint_hash_file(const Elf64_Phdr *segments, size_t segment_count, const char *bytes,
                           size_t size, char *text);
