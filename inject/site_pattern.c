/* Parses the value of site=, and matches paths and modules. */
#include "inject/site_pattern.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "trace/api/lexer.h"

static constexpr char LIBRARY_SUFFIX[] = ".so";
static constexpr size_t LIBRARY_SUFFIX_LENGTH = sizeof LIBRARY_SUFFIX - 1;

/* Returns the '>' that matches the '<' at `opening`, or nullptr. */
static const char *find_template_end(const char *opening)
{
    int angle_depth = 0;
    int parenthesis_depth = 0; /* inside parentheses, '<' and '>' may be comparisons */
    for (const char *next = opening; *next; next++) {
        parenthesis_depth += (*next == '(') - (*next == ')');
        angle_depth += parenthesis_depth ? 0 : (*next == '<') - (*next == '>');
        if (angle_depth == 0)
            return next;
    }
    return nullptr;
}

struct site_location site_pattern_next_location(const char **cursor)
{
    const char *start = lexer_skip_spaces(*cursor);
    const char *end = strchrnul(start, '<');
    for (const char *closing; *end && (closing = find_template_end(end));)
        end = strchrnul(closing, '<');
    *cursor = *end ? end + 1 : nullptr;
    while (end > start && isspace((unsigned char)end[-1]))
        end--;
    return (struct site_location){start, end - start};
}

/* If `location` ends in +0xOFFSET, removes that suffix, stores its value and returns true. */
static bool split_offset(struct site_location *location, uint64_t *offset)
{
    const char *plus = memrchr(location->text, '+', location->length);
    if (!plus || strncasecmp(plus, "+0x", strlen("+0x")) != 0)
        return false;
    char *end = nullptr;
    uint64_t value = strtoull(plus + 1, &end, 16);
    if (end != location->text + location->length)
        return false;
    *offset = value;
    location->length = plus - location->text;
    return true;
}

/* Returns the length of `path` without a library version: 9 for "libfoo.so.2". */
static size_t get_unversioned_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    const char *suffix = strcasestr(slash ? slash : path, ".so.");
    return suffix ? suffix - path + LIBRARY_SUFFIX_LENGTH : strlen(path);
}

static bool is_library_name(const char *pattern)
{
    size_t length = get_unversioned_length(pattern);
    const char *version = pattern + length;
    return length >= LIBRARY_SUFFIX_LENGTH && !strchr(pattern, '<') &&
           strncasecmp(version - LIBRARY_SUFFIX_LENGTH, LIBRARY_SUFFIX, LIBRARY_SUFFIX_LENGTH) ==
               0 &&
           (!*version || (isdigit((unsigned char)version[1]) && !strpbrk(version, " :+)*?[")));
}

bool site_pattern_is_module_only(const char *pattern)
{
    if (is_library_name(pattern))
        return true;
    for (uint64_t offset = 0; pattern;) {
        struct site_location location = site_pattern_next_location(&pattern);
        if (!split_offset(&location, &offset))
            return false;
    }
    return true;
}

static bool is_glob(struct site_location location)
{
    return strcspn(location.text, "*?[\\") < location.length;
}

/* The literal comparison is for names that contain glob characters, such as "solver[2].c". */
static bool matches_substring(struct site_location location, struct site_location name)
{
    if (location.length == name.length && strncasecmp(location.text, name.text, name.length) == 0)
        return true;
    return is_glob(location) && fnmatch(strndupa(location.text, location.length),
                                        strndupa(name.text, name.length), FNM_CASEFOLD) == 0;
}

bool site_location_matches_text(struct site_location location, const char *text)
{
    return matches_substring(location, (struct site_location){text, strlen(text)});
}

/* Removes the last component of `path`, resolving "." and "..". Returns false if there is none. */
static bool pop_component(struct site_location *path, struct site_location *component)
{
    for (size_t skip_count = 0; path->length > 0;) {
        const char *slash = memrchr(path->text, '/', path->length);
        const char *start = slash ? slash + 1 : path->text;
        *component = (struct site_location){start, path->text + path->length - start};
        path->length = slash ? slash - path->text : 0;
        if (component->length == 2 && strncmp(start, "..", 2) == 0)
            skip_count++;
        else if (component->length == 0 || (component->length == 1 && *start == '.'))
            continue;
        else if (skip_count == 0)
            return true;
        else
            skip_count--;
    }
    return false;
}

static bool matches_path_suffix(struct site_location location, struct site_location path)
{
    bool is_absolute = location.length > 0 && location.text[0] == '/';
    bool has_component = false;
    struct site_location expected;
    struct site_location actual;
    while (pop_component(&location, &expected)) {
        if (!pop_component(&path, &actual) || !matches_substring(expected, actual))
            return false;
        has_component = true;
    }
    return has_component &&
           (!is_absolute || (path.text[0] == '/' && !pop_component(&path, &actual)));
}

bool site_location_matches_path(struct site_location location, const char *path)
{
    return matches_path_suffix(location, (struct site_location){path, strlen(path)});
}

bool site_location_matches_module(struct site_location location, const char *path, uint64_t offset)
{
    uint64_t expected_offset = 0;
    if (split_offset(&location, &expected_offset) && expected_offset != offset)
        return false;
    return site_location_matches_path(location, path) ||
           matches_path_suffix(location,
                               (struct site_location){path, get_unversioned_length(path)});
}

bool site_pattern_matches_modules(const char *pattern, const struct site_frames *frames)
{
    for (uint32_t i = 0; pattern && i < frames->count; i++)
        if (!site_location_matches_module(site_pattern_next_location(&pattern),
                                          frames->items[i].path, frames->items[i].offset))
            return false;
    return !pattern;
}
