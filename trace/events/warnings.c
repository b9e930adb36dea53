/* Sends each distinct warning to the message log, and writes it as a blastrace:gap event. */
#include "trace/events/warnings.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "trace/base/errno_guard.h"
#include "trace/events/writer.h"
#include "trace/ipc/message.h"

enum { MAX_WARNINGS = 64 };

static char *_Atomic reported_warnings[MAX_WARNINGS];

static void write_warning_event(const char *warning)
{
    event_write(builtin_events[EVENT_WARNING],
                (union value[]){[WARNING_pid].i = getpid(), [WARNING_message].string = warning});
}

/* Takes ownership of the warning if it returns true. */
static bool insert_if_new(char *warning)
{
    for (size_t i = 0; i < MAX_WARNINGS; i++) {
        char *existing = nullptr;
        if (atomic_compare_exchange_strong(&reported_warnings[i], &existing, warning))
            return true;
        if (strcmp(existing, warning) == 0)
            break;
    }
    return false;
}

void trace_warning_report(const char *format, ...)
{
    PRESERVE_ERRNO();
    char *warning = nullptr;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&warning, format, arguments);
    va_end(arguments);
    if (length < 0)
        return;
    if (!insert_if_new(warning)) {
        free(warning);
        return;
    }
    message_send_text(MESSAGE_WARNING, warning);
    write_warning_event(warning);
}

void trace_warnings_rewrite(void)
{
    for (size_t i = 0; i < MAX_WARNINGS && reported_warnings[i]; i++)
        write_warning_event(reported_warnings[i]);
}
