/* Symbolizes the addresses of a call site, and derives its key and display names. */
#include "tools/sweep/call_sites.h"

#include <inttypes.h>
#include <string.h>

#include "tools/elf/symbolizer.h"

static const struct source_frame *get_frame(const struct call_site *site, guint index)
{
    return &g_array_index(site->frames, struct source_frame, index);
}

static bool is_in_standard_library(const struct source_frame *frame)
{
    return (frame->function && g_str_has_prefix(frame->function, "std::")) ||
           (frame->file && strstr(frame->file, "/include/c++/"));
}

/* Frames such as those of std::function have very long names. site->key still includes them. */
static void remove_standard_library_frames(struct call_site *site)
{
    GArray *frames = site->frames;
    guint count = frames->len;
    bool is_outermost_in_library = count > 0 && is_in_standard_library(get_frame(site, count - 1));
    for (guint i = count; i-- > 0 && frames->len > 1;)
        if (is_in_standard_library(get_frame(site, i)))
            g_array_remove_index(frames, i);
    site->has_hidden_callers = is_outermost_in_library && frames->len == 1;
}

static char *get_module_name(const struct source_frame *frame)
{
    return g_strndup(frame->module_offset,
                     strrchr(frame->module_offset, '+') - frame->module_offset);
}

static const char *make_site_key(const struct call_site *site)
{
    g_autoptr(GString) key = g_string_new(site->function->name);
    for (guint i = 0; i < site->frames->len; i++) {
        const struct source_frame *frame = get_frame(site, i);
        g_autofree char *text = source_frame_format(frame);
        g_autofree char *module = get_module_name(frame);
        g_string_append_printf(key, " %s %s %s", module, frame->file ? frame->file : "", text);
    }
    return g_intern_string(key->str);
}

/* Removes lambda numbers and shared library versions. Returns an interned string. */
static const char *remove_unstable_numbers(const char *stable_name)
{
    static GRegex *unstable_numbers;
    if (!unstable_numbers)
        unstable_numbers = g_regex_new("#\\d+|(?<=\\$_)\\d+|(?<=\\.so)(\\.\\d+)+", 0, 0, nullptr);
    g_autofree char *text =
        g_regex_replace_literal(unstable_numbers, stable_name, -1, 0, "", 0, nullptr);
    return g_intern_string(text);
}

static void set_display_names(struct call_site *site)
{
    g_autoptr(GString) chain = g_string_new(site->frames->len ? nullptr : "code in no file");
    g_autoptr(GString) stable_name = g_string_new(chain->str);
    site->location = g_intern_string(chain->str);
    for (guint i = 0; i < site->frames->len; i++) {
        const struct source_frame *frame = get_frame(site, i);
        g_autofree char *text = source_frame_format(frame);
        g_autofree char *module = get_module_name(frame);
        site->location = i ? site->location : g_intern_string(text);
        g_string_append_printf(chain, "%s%s", i ? " < " : "", text);
        g_string_append_printf(stable_name, "%s%s", i ? " < " : "",
                               frame->function ? frame->function : module);
    }
    g_autofree char *file = site->frames->len && get_frame(site, 0)->file
                                ? g_path_get_basename(get_frame(site, 0)->file)
                                : nullptr;
    if (file)
        g_string_append_printf(stable_name, " (%s)", file);
    site->call_chain = g_intern_string(chain->str);
    site->stable_name = remove_unstable_numbers(stable_name->str);
}

const struct call_site *call_site_intern(const struct sweep_profile *profile,
                                         const struct site_profile *counters)
{
    static GHashTable *interned_sites;
    interned_sites = interned_sites ? interned_sites : g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GString) addresses = g_string_new(nullptr);
    g_autoptr(GString) identity = g_string_new(api_functions[counters->function_id].name);
    for (unsigned i = 0; i < counters->frame_count; i++) {
        const char *path = profile->module_paths[counters->module_indexes[i]];
        g_autofree char *module = g_path_get_basename(path);
        g_string_append_printf(addresses, "%s%s+0x%" PRIx64, i ? "<" : "", module,
                               counters->offsets[i]);
        g_string_append_printf(identity, " %s %" PRIx64, path, counters->offsets[i]);
    }
    struct call_site *site = g_hash_table_lookup(interned_sites, identity->str);
    if (site)
        return site;
    site = g_new0(struct call_site, 1);
    site->function = &api_functions[counters->function_id];
    site->addresses = g_intern_string(addresses->str);
    site->frames = g_array_new(FALSE, FALSE, sizeof(struct source_frame));
    for (unsigned i = 0; i < counters->frame_count; i++)
        symbolizer_append_frames(site->frames, profile->module_paths[counters->module_indexes[i]],
                                 "", counters->offsets[i]);
    site->key = make_site_key(site);
    remove_standard_library_frames(site);
    set_display_names(site);
    g_hash_table_insert(interned_sites, g_strdup(identity->str), site);
    return site;
}

int call_site_compare(const struct call_site *left, const struct call_site *right)
{
    for (guint left_index = left->frames->len, right_index = right->frames->len;
         left_index-- > 0 && right_index-- > 0;) {
        const struct source_frame *left_frame = get_frame(left, left_index);
        const struct source_frame *right_frame = get_frame(right, right_index);
        int order = g_strcmp0(left_frame->file, right_frame->file);
        if (!order)
            order = left_frame->file
                        ? left_frame->line - right_frame->line
                        : strcmp(left_frame->module_offset, right_frame->module_offset);
        if (order)
            return order;
    }
    return strcmp(left->key, right->key);
}

bool call_site_is_compute(const struct call_site *site)
{
    return site->function->category <= CATEGORY_COMPUTE;
}
