/* State that the library instances share with the dispatch table. */
#include "interpose/resolve/state.h"

#include <pthread.h>

THREAD_LOCAL unsigned call_depth;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

void resolver_lock(void)
{
    pthread_mutex_lock(&mutex);
}

void resolver_unlock(void)
{
    pthread_mutex_unlock(&mutex);
}
