/* Resolves a return address to a function, file and line, using the ELF files on this machine. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* All strings are interned. All but `module_path` have been through sanitize_text(). */
struct source_frame {
    const char *function;        /* nullptr if unknown */
    const char *file;            /* nullptr if unknown */
    const char *build_directory; /* the base of a relative `file`; nullptr if unknown */
    int line;
    bool is_inlined;           /* into the next frame, which has the same address */
    const char *module_offset; /* the module's base name and `offset`, as in "prog+0x1a2b" */
    const char *module_path;
    uint64_t offset;
};

/*
 * Appends a struct source_frame for the return address at `offset` in the module `path`, and one
 * more for each function that the code was inlined into. If `build_id` is not empty and differs
 * from the file's, the file has been rebuilt and its symbols are not used.
 */
void symbolizer_append_frames(GArray *frames, const char *path, const char *build_id,
                              uint64_t offset);
/*
 * Returns "solve (solve.c:42)", or "solve (prog+0x1a2b)" without debug information, or
 * "prog+0x1a2b" without symbols. Free it with g_free().
 */
char *source_frame_format(const struct source_frame *frame);
/* Returns source_frame_format() of the address's innermost frame. Free it with g_free(). */
char *symbolizer_format_address(const char *path, const char *build_id, uint64_t offset);
