/*
 * Rewrites the process name in an LTTng-UST registration message. The session daemon copies that
 * name into the trace's metadata, and names the process's directory NAME-PID-DATE-TIME.
 */
#pragma once

#include <stddef.h>

/* Edits `message` in place if it is a registration, and otherwise does nothing. */
void registration_name_sanitize(void *message, size_t size);
