/* Parses, matches and formats the entries of the accept file. */
#include "tools/sweep/accept_file.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "tools/common/files.h"
#include "tools/common/message.h"

enum { MAX_FILE_SIZE = 16 << 20 };
enum { FIELD_VERDICT, FIELD_FUNCTION, FIELD_FAULT, FIELD_ORDINAL, FIELD_SITE };

static char *format_entry(const struct fault_point *point)
{
    char *entry = g_strdup_printf("%s %s %s %" PRIu64 " %s", verdict_names[point->verdict],
                                  point->site->function->name, fault_kind_names[point->kind],
                                  point->ordinal, point->site->stable_name);
    return g_strdelimit(entry, "#", '_'); /* a # in a file name must not start a comment */
}

/* Removes whitespace and folds case, so that reformatting the file changes no entry. */
static char *normalize_entry(const char *entry)
{
    char *key = g_utf8_casefold(entry, -1);
    char *end = key;
    for (const char *c = key; *c; c = g_utf8_next_char(c))
        if (!g_unichar_isspace(g_utf8_get_char(c)))
            end += g_unichar_to_utf8(g_utf8_get_char(c), end);
    *end = '\0';
    return key;
}

static bool is_known_name(const char *name, const char *const *names, size_t count)
{
    while (count > 0 && g_ascii_strcasecmp(name, names[count - 1]) != 0)
        count--;
    return count > 0;
}

/* Returns an error message, or nullptr if `line` is a valid entry. */
static const char *validate_entry(const char *line)
{
    g_auto(GStrv) tokens = g_regex_split_simple("[\\s\\h]+", line, 0, 0);
    char **fields = tokens + (*tokens && !**tokens);
    if (g_strv_length(fields) <= FIELD_SITE)
        return "expected a verdict, a function, a fault, an ordinal and a call site";
    if (!is_known_name(fields[FIELD_VERDICT], verdict_names, VERDICT_COUNT))
        return "field 1 must be a verdict, such as ignored";
    if (!is_known_name(fields[FIELD_FAULT], fault_kind_names, FAULT_KIND_COUNT))
        return "field 3 must be one of once, persistent, info";
    return g_ascii_string_to_unsigned(fields[FIELD_ORDINAL], 10, 1, G_MAXUINT32, nullptr, nullptr)
               ? nullptr
               : "field 4 must be a positive integer";
}

GHashTable *accept_file_read(const char *path)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, nullptr);
    if (!file) {
        log_message("cannot read %s: %s.", path,
                    access(path, R_OK) != 0 ? g_strerror(errno) : "not a regular file");
        return nullptr;
    }
    size_t size = g_mapped_file_get_length(file);
    if (size > MAX_FILE_SIZE ||
        !g_utf8_validate_len(g_mapped_file_get_contents(file), size, nullptr)) {
        log_message("%s %s.", path,
                    size > MAX_FILE_SIZE ? "exceeds the size limit of 16 MiB"
                                         : "is not UTF-8 text");
        return nullptr;
    }
    g_autofree char *text = g_strndup(size ? g_mapped_file_get_contents(file) : "", size);
    g_auto(GStrv) lines =
        g_regex_split_simple("\\R", text + (g_str_has_prefix(text, "\xef\xbb\xbf") ? 3 : 0), 0, 0);
    g_autoptr(GHashTable) entries = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    for (guint i = 0; lines[i]; i++) {
        lines[i][strcspn(lines[i], "#")] = '\0';
        g_autofree char *key = normalize_entry(lines[i]);
        const char *error = *key ? validate_entry(lines[i]) : nullptr;
        if (error) {
            log_message("%s, line %u: %s. Use --write-accept to generate this file.", path, i + 1,
                        error);
            return nullptr;
        }
        if (*key)
            g_hash_table_add(entries, g_steal_pointer(&key));
    }
    return g_steal_pointer(&entries);
}

guint accept_file_apply(GHashTable *entries, struct fault_points *points)
{
    guint matched_count = 0;
    for (struct fault_point *point = points->items; point < points->items + points->count;
         point++) {
        g_autofree char *entry = format_entry(point);
        g_autofree char *key = normalize_entry(entry);
        matched_count += point->is_accepted = g_hash_table_contains(entries, key);
    }
    return g_hash_table_size(entries) - MIN(matched_count, g_hash_table_size(entries));
}

bool accept_file_write(const char *path, struct fault_points *points, unsigned verdict_mask)
{
    g_autoptr(GString) text = g_string_new(
        "# Accepted findings of `blastrace sweep`: verdict, function, fault, the ordinal of\n"
        "# the call among those with the same callers, and the callers.\n");
    for (struct fault_point *point = points->items; point < points->items + points->count;
         point++) {
        g_autofree char *entry = format_entry(point);
        point->is_accepted = verdict_mask >> point->verdict & 1 && !fault_point_is_warning(point);
        if (point->is_accepted)
            g_string_append_printf(text, "%s\n", entry);
    }
    return file_write_text(path, text->str);
}
