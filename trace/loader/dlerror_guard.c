/*
 * glibc cannot set a dlerror message. To restore one, this leaves a failed lookup of PLACEHOLDER,
 * which later loader calls replace or clear as they would the original. The dlerror hook then
 * returns the original message in its place.
 */
#include "trace/loader/dlerror_guard.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "trace/base/attributes.h"
#include "trace/loader/dynamic_symbols.h"

#define PLACEHOLDER "blastrace-dlerror-placeholder"

static THREAD_LOCAL struct dlerror_state restored;
static pthread_key_t thread_key;
static bool has_thread_key;

static void free_restored_message(void *)
{
    free(restored.message);
    restored.message = nullptr;
}

static void create_thread_key(void)
{
    has_thread_key = pthread_key_create(&thread_key, free_restored_message) == 0;
}

struct dlerror_state dlerror_guard_save(void)
{
    errno = 0;
    const char *message = dlerror_guard_translate(NEXT(dlerror)());
    struct dlerror_state state = {.message_errno = errno};
    state.message = message ? strdup(message) : nullptr;
    return state;
}

void dlerror_guard_restore(const struct dlerror_state *state)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    NEXT(dlerror)();
    if (!state->message)
        return;
    free(restored.message);
    restored = *state;
    pthread_once(&once, create_thread_key);
    if (has_thread_key)
        pthread_setspecific(thread_key, restored.message);
    NEXT(dlsym)(RTLD_DEFAULT, PLACEHOLDER);
}

char *dlerror_guard_translate(char *glibc_message)
{
    if (!glibc_message || !restored.message || !strstr(glibc_message, PLACEHOLDER))
        return glibc_message;
    if (restored.message_errno)
        errno = restored.message_errno;
    return restored.message;
}
