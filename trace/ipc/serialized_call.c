/* Restores a call that another process has serialized. */
#include "trace/ipc/serialized_call.h"

bool call_deserialize(struct call *call, const void *serialized, size_t size)
{
    struct serialized_call copy = {};
    memcpy(&copy, serialized, size < sizeof copy ? size : sizeof copy);
    if (copy.function_id >= API_FUNCTION_COUNT)
        return false;
    *call = copy.call;
    call->function = &api_functions[copy.function_id];
    return size >= offsetof(struct serialized_call, call.values) +
                       call->function->layout->field_count * sizeof *call->values;
}
