/* Default suppressions, so that a sanitized program gets no reports about blastrace or LTTng. */
#include "trace/base/attributes.h"
#include "trace/loader/dynamic_symbols.h"

/* In some sessions, LTTng's destructor leaks a little memory. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier) */
EXPORTED const char *__lsan_default_suppressions(void)
{
    return "leak:liblttng-ust\n";
}

/* TSan intercepts libc calls but misses uninstrumented atomics, so it reports false races. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier) */
EXPORTED __attribute__((no_sanitize_thread)) const char *__tsan_default_suppressions(void)
{
    return "race:liblttng-ust\n"
#ifndef __SANITIZE_THREAD__ /* a TSan build of blastrace must report its own races */
           "race:libblastrace.so\n"
#endif
        ;
}
