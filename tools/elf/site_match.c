/* Matches the value of site= against symbolized frames. docs/selectors.md lists the forms. */
#include "tools/elf/site_match.h"

#include <string.h>

#include "tools/elf/demangle.h"
#include "tools/elf/symbolizer.h"

static bool matches_file(struct site_location location, const struct source_frame *frame)
{
    if (!frame->file)
        return false;
    g_autofree char *path = frame->build_directory && !g_path_is_absolute(frame->file)
                                ? g_build_filename(frame->build_directory, frame->file, nullptr)
                                : g_strdup(frame->file);
    g_autofree char *path_and_line = g_strdup_printf("%s:%d", path, frame->line);
    return site_location_matches_path(location, path) ||
           site_location_matches_path(location, path_and_line);
}

static bool matches_frame(struct site_location location, const struct source_frame *frame)
{
    g_autofree char *glob = g_strndup(location.text, location.length);
    g_autofree char *printed_name = source_frame_format(frame);
    /* Otherwise "*add*" would match an offset such as 0x1add that the user has never seen. */
    bool may_match_offset = !frame->file || strcasestr(glob, "+0x");
    return site_location_matches_text(location, printed_name) || matches_file(location, frame) ||
           (frame->function && cpp_name_matches(glob, frame->function)) ||
           (!frame->is_inlined &&
            (site_location_matches_module(location, frame->module_path, frame->offset) ||
             (may_match_offset && site_location_matches_text(location, frame->module_offset))));
}

/* Returns the index after the first frame of the call's own address that matches, or 0. */
static guint match_call_site(struct site_location location, const GArray *frames)
{
    for (guint i = 0; i < frames->len; i++) {
        const struct source_frame *frame = &g_array_index(frames, struct source_frame, i);
        if (matches_frame(location, frame))
            return i + 1;
        if (!frame->is_inlined)
            break;
    }
    return 0;
}

enum site_match site_match_source_frames(const char *pattern, const GArray *frames)
{
    /* A '<' without a '>' can also be part of one location, as in "operator<" or "solve<fl*". */
    if (strchr(pattern, '<') &&
        match_call_site((struct site_location){pattern, strlen(pattern)}, frames))
        return SITE_MATCH;
    guint index = match_call_site(site_pattern_next_location(&pattern), frames);
    if (index == 0)
        return SITE_MISMATCH;
    while (pattern) {
        struct site_location caller = site_pattern_next_location(&pattern);
        do {
            if (index == frames->len)
                return SITE_NEEDS_CALLERS;
        } while (!matches_frame(caller, &g_array_index(frames, struct source_frame, index++)));
    }
    return SITE_MATCH;
}

bool site_match_stack(const char *pattern, const struct site_frames *stack)
{
    g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(struct source_frame));
    enum site_match match = SITE_NEEDS_CALLERS;
    for (uint32_t i = 0; i < stack->count && match == SITE_NEEDS_CALLERS; i++) {
        symbolizer_append_frames(frames, stack->items[i].path, "", stack->items[i].offset);
        match = site_match_source_frames(pattern, frames);
    }
    return match == SITE_MATCH;
}
