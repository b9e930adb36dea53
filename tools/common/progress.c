/* Draws the progress line. */
#include "tools/common/progress.h"

#include <stdio.h>
#include <unistd.h>

#include "tools/common/message.h"

enum { INITIAL_DELAY_US = 500000, UPDATE_INTERVAL_US = 200000, EVENTS_PER_CLOCK_CHECK = 1024 };
#define ERASE_LINE "\r\033[K"

static bool is_disabled;

void progress_disable(void)
{
    is_disabled = true;
}

struct progress progress_begin(uint64_t total_amount)
{
    /* Only for the foreground process group: a background job would overwrite the prompt. */
    bool is_enabled = !is_disabled && tcgetpgrp(STDERR_FILENO) == getpgrp() &&
                      g_strcmp0(g_getenv("TERM"), "dumb") != 0;
    return (struct progress){.is_enabled = is_enabled,
                             .total_amount = MAX(total_amount, 1),
                             .next_update_us = g_get_monotonic_time() + INITIAL_DELAY_US};
}

void progress_printf(struct progress *progress, const char *format, ...)
{
    if (!progress->is_enabled || g_get_monotonic_time() < progress->next_update_us)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    fprintf(stderr, ERASE_LINE "blastrace: %s", text);
    progress->is_visible = true;
    progress->next_update_us = g_get_monotonic_time() + UPDATE_INTERVAL_US;
}

void progress_add_event(struct progress *progress, uint64_t amount)
{
    progress->completed_amount += amount;
    if (++progress->event_count % EVENTS_PER_CLOCK_CHECK != 0 || !progress->is_enabled)
        return;
    g_autofree char *events = format_count(progress->event_count, "event");
    progress_printf(progress, "read %s (%d%%)", events,
                    (int)MIN(100 * progress->completed_amount / progress->total_amount, 99));
}

void progress_end(const struct progress *progress)
{
    if (progress->is_visible)
        fputs(ERASE_LINE, stderr);
}
