/* Hashes an ELF object's segment layout and its .eh_frame_hdr, which lists function addresses. */
#include "trace/loader/fingerprint.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

#include "trace/base/hash.h"

/* Keeps the traced program from paging in all of a large library's .eh_frame_hdr. */
enum { MAX_HASHED_BYTES = 1 << 16 };

static const Elf64_Phdr *find_eh_frame_header(const Elf64_Phdr *segments, size_t segment_count)
{
    for (size_t i = 0; i < segment_count; i++)
        if (segments[i].p_type == PT_GNU_EH_FRAME)
            return &segments[i];
    return nullptr;
}

static void format_fingerprint(const Elf64_Phdr *segments, size_t segment_count, const char *header,
                               size_t header_size, char *text)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < segment_count; i++)
        if (segments[i].p_type == PT_LOAD)
            hash = hash_combine(hash_combine(hash, segments[i].p_vaddr), segments[i].p_memsz);
    for (size_t i = 0; i < MIN(header_size, MAX_HASHED_BYTES); i++)
        hash = hash_combine(hash, (unsigned char)header[i]);
    snprintf(text, FINGERPRINT_TEXT_SIZE, "layout-%016" PRIx64, hash);
}

void fingerprint_hash_loaded_object(const Elf64_Phdr *segments, size_t segment_count,
                                    uintptr_t base, char *text)
{
    const Elf64_Phdr *header = find_eh_frame_header(segments, segment_count);
    format_fingerprint(segments, segment_count,
                       header ? (const char *)(base + header->p_vaddr) : nullptr,
                       header ? header->p_filesz : 0, text);
}

void fingerprint_hash_file(const Elf64_Phdr *segments, size_t segment_count, const char *bytes,
                           size_t size, char *text)
{
    const Elf64_Phdr *header = find_eh_frame_header(segments, segment_count);
    bool is_in_bounds =
        header && header->p_offset <= size && header->p_filesz <= size - header->p_offset;
    format_fingerprint(segments, segment_count, is_in_bounds ? bytes + header->p_offset : nullptr,
                       is_in_bounds ? header->p_filesz : 0, text);
}
