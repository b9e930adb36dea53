/* Preserves the program's unread dlerror message while blastrace uses the dynamic loader. */
#pragma once

#include "trace/base/errno_guard.h"

struct dlerror_state {
    char *message;     /* allocated; nullptr if no message was pending */
    int message_errno; /* the errno that dlerror sets when it returns `message`, or 0 */
};

/* Takes the pending message. Changes errno. */
struct dlerror_state dlerror_guard_save(void);
/* Replaces the pending message with state->message, and takes ownership of it. Changes errno. */
void dlerror_guard_restore(const struct dlerror_state *state);
/* For the dlerror hook. Returns the restored message if glibc_message is its placeholder. */
char *dlerror_guard_translate(char *glibc_message);

/*
 * A scope guard for code that uses the loader on a thread of the program. It also preserves errno,
 * and disables cancellation because such code takes locks.
 */
#define PRESERVE_DLERROR()                                                                         \
    PRESERVE_ERRNO();                                                                              \
    DISABLE_CANCELLATION();                                                                        \
    [[gnu::cleanup(dlerror_guard_restore),                                                         \
      maybe_unused]] const struct dlerror_state saved_dlerror = dlerror_guard_save()
