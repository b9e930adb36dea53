/* The dispatch table: where each exported symbol of each library instance jumps to. */
#include "interpose/dispatch.h"

struct dispatch_entry dispatch_table[API_FUNCTION_COUNT][MAX_LIBRARY_INSTANCES];
THREAD_LOCAL struct dispatch_entry *current_dispatch_entry;

/* Defined in entries.S. */
extern char entry_points[API_FUNCTION_COUNT][MAX_LIBRARY_INSTANCES][ENTRY_POINT_SIZE];

void *dispatch_get_entry_point(const struct api_function *function, unsigned instance)
{
    return entry_points[function->id][instance];
}

void dispatch_reset_library(enum api_library library, unsigned instance)
{
    /* The test of enabled_flag keeps the pages of unused entries unwritten. */
    for (unsigned id = 0; id < API_FUNCTION_COUNT; id++)
        if (api_functions[id].library == library && dispatch_table[id][instance].enabled_flag)
            dispatch_table[id][instance].enabled_flag = nullptr;
}
