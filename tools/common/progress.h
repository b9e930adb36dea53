/* A progress line on stderr, shown only on a terminal and only for long reads. */
#pragma once

#include <stdint.h>

struct progress {
    bool is_enabled;
    bool is_visible;
    uint64_t total_amount;
    uint64_t completed_amount;
    uint64_t event_count;
    int64_t next_update_us;
};

/* Disables all progress lines, for a command whose output could be interleaved with them. */
void progress_disable(void);
struct progress progress_begin(uint64_t total_amount);
/* amount is the event's contribution to total_amount. */
void progress_add_event(struct progress *progress, uint64_t amount);
/* Replaces the text of the line, unless next_update_us has not been reached. */
void progress_printf(struct progress *progress, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void progress_end(const struct progress *progress);
