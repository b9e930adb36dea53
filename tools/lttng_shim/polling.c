/*
 * Shortens LTTng's polling intervals. Overrides usleep.
 *
 * LTTng sleeps for 100 or 200 ms between checks that its threads have started and that the buffers
 * have reached the disk, which would delay the start and the end of every recording.
 */
#include <sys/param.h>
#include <unistd.h>

#include "trace/base/attributes.h"
#include "trace/loader/dynamic_symbols.h"

enum { MAX_SLEEP_US = 2000 };

EXPORTED int usleep(useconds_t useconds)
{
    return NEXT(usleep)(MIN(useconds, MAX_SLEEP_US));
}
