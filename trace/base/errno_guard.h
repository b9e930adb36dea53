/*
 * Scope guards for code that runs on a thread of the traced program. Each takes effect where it is
 * declared, and is undone when the enclosing block ends.
 */
#pragma once

#include <errno.h>
#include <pthread.h>

static inline void restore_errno(const int *saved)
{
    errno = *saved;
}

static inline int disable_cancellation(void)
{
    int previous_state = PTHREAD_CANCEL_ENABLE;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &previous_state);
    return previous_state;
}

static inline void restore_cancellation(const int *previous_state)
{
    pthread_setcancelstate(*previous_state, nullptr);
}

/* The program must not observe an errno that blastrace set. */
#define PRESERVE_ERRNO() [[gnu::cleanup(restore_errno), maybe_unused]] const int errno_guard = errno

/* A system call that blastrace makes must not become a cancellation point of the program. */
#define DISABLE_CANCELLATION()                                                                     \
    [[gnu::cleanup(restore_cancellation), maybe_unused]] const int cancellation_guard =            \
        disable_cancellation()
