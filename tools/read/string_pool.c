/* Interns kernel and NVTX range names, within a memory limit. */
#include "tools/read/string_pool.h"

#include <string.h>

#include "tools/common/message.h"
#include "tools/elf/demangle.h"

/* The limit applies separately to kernels and ranges. The overhead estimates a hash table entry. */
enum { MAX_POOL_BYTES = 8 * 1024 * 1024, ENTRY_OVERHEAD_BYTES = 64 };

static struct kernel_list *parse_kernels(const char *text)
{
    g_auto(GStrv) symbols = g_strsplit(text, ";", -1);
    size_t count = g_strv_length(symbols);
    struct kernel_list *kernels = g_malloc0(sizeof *kernels + (count + 1) * sizeof *kernels->names);
    for (size_t i = 0; i < count; i++) {
        g_autofree char *demangled = g_str_has_prefix(symbols[i], "_Z")
                                         ? cpp_name_demangle(symbols[i])
                                         : g_strdup(symbols[i]);
        g_autofree char *name = sanitize_text(demangled);
        kernels->names[kernels->count++] = g_intern_string(name);
    }
    g_autofree char *joined = g_strjoinv(";", (char **)kernels->names);
    kernels->joined_names = g_intern_string(joined);
    return kernels;
}

const struct kernel_list *string_pool_intern_kernels(const char *text)
{
    static GHashTable *lists_by_text;
    static size_t used_bytes;
    if (!*text)
        return nullptr;
    lists_by_text = lists_by_text ? lists_by_text : g_hash_table_new(g_str_hash, g_str_equal);
    struct kernel_list *kernels = g_hash_table_lookup(lists_by_text, text);
    if (!kernels && used_bytes > MAX_POOL_BYTES)
        kernels = g_hash_table_lookup(lists_by_text, text = OVERFLOW_NAME);
    if (!kernels) {
        g_hash_table_insert(lists_by_text, g_strdup(text), kernels = parse_kernels(text));
        used_bytes += strlen(text) + ENTRY_OVERHEAD_BYTES;
    }
    return kernels;
}

/* emit_nvtx writes "aten::mm, seq = 7, op_id = 31, sizes = [[2, 2]], input_op_ids = [(1,0)]". */
static void remove_pytorch_counters(char *name)
{
    static const char *const counters[] = {", seq = ", ", stashed seq = ", ", op_id = "};
    char *inputs = strstr(name, ", input_op_ids = ");
    if (inputs)
        *inputs = '\0';
    for (size_t i = 0; i < G_N_ELEMENTS(counters); i++) {
        char *start = strstr(name, counters[i]);
        if (!start)
            continue;
        const char *number = start + strlen(counters[i]);
        const char *rest = number + strspn(number, G_CSET_DIGITS);
        memmove(start, rest, strlen(rest) + 1);
    }
}

const char *string_pool_intern_range(const char *text)
{
    static size_t used_bytes;
    g_autofree char *name = sanitize_text(*text ? text : "(unnamed)");
    remove_pytorch_counters(name);
    if (!g_quark_try_string(name) &&
        (used_bytes += strlen(name) + ENTRY_OVERHEAD_BYTES) > MAX_POOL_BYTES)
        return g_intern_static_string(OVERFLOW_NAME);
    return g_intern_string(name);
}
