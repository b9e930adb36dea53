/* Reports a cuSOLVER workspace that is smaller than _bufferSize returned for the same arguments. */
#include <inttypes.h>

#include "tools/check/rules/rules.h"
#include "trace/api/operands.h"
#include "trace/base/hash.h"

#define QUERY_SUFFIX "_bufferSize"

/*
 * The smallest sizes that a query returned for one set of arguments. The results can differ,
 * because they also depend on the GPU and on settings that are not arguments.
 */
struct required_sizes {
    bool is_known;
    int64_t sizes[WORKSPACE_LOCATION_COUNT];
};

/* Relates a routine, or a query itself, to its _bufferSize query. */
struct query_mapping {
    const struct api_function *query;         /* nullptr if the function has none */
    int8_t argument_indexes[MAX_CALL_FIELDS]; /* the function's field for each query argument */
    bool is_initialized;
};

static const struct query_mapping *get_query_mapping(const struct api_function *function)
{
    static struct query_mapping mappings[API_FUNCTION_COUNT];
    struct query_mapping *mapping = &mappings[function->id];
    if (mapping->is_initialized)
        return mapping;
    mapping->is_initialized = true;
    g_autofree char *query_name = g_strconcat(function->name, QUERY_SUFFIX, nullptr);
    mapping->query = api_find_function(
        g_str_has_suffix(function->name, QUERY_SUFFIX) ? function->name : query_name);
    for (int i = 0; mapping->query && i < mapping->query->layout->argument_count; i++)
        mapping->argument_indexes[i] =
            (int8_t)api_find_field(function->layout, mapping->query->layout->fields[i].name);
    return mapping;
}

/* Hashes the query's integer arguments, so that a query and its routine get the same key. */
static uint64_t compute_query_key(const struct call *call, const struct query_mapping *mapping)
{
    const struct api_layout *layout = mapping->query->layout;
    uint64_t hash = mapping->query->id;
    for (int i = 0; i < layout->argument_count; i++) {
        int index = (int)mapping->argument_indexes[i];
        if (layout->fields[i].type < TYPE_ADDRESS && call_has_field(call, index))
            hash = hash_combine(hash_combine(hash, i), call->values[index].u);
    }
    return hash;
}

/* The fields after a query's arguments are its outputs. A missing one imposes no minimum. */
static void store_query_result(struct required_sizes *required, const struct call *query_call)
{
    const struct api_layout *layout = query_call->function->layout;
    for (int location = 0; location < WORKSPACE_LOCATION_COUNT; location++) {
        int index = layout->argument_count + location;
        int64_t size =
            call_get_integer_at(query_call, index < layout->field_count ? index : -1, INT64_MIN);
        required->sizes[location] =
            required->is_known ? MIN(size, required->sizes[location]) : size;
    }
    required->is_known = true;
}

/* Returns true if the size is too small and the call failed. */
static bool check_workspace_size(struct rule_context *context, const struct traced_call *traced,
                                 int size_index, int64_t required_size)
{
    const struct call *call = &traced->call;
    if (!call_has_field(call, size_index) || call->values[size_index].i >= required_size)
        return false;
    bool has_failed = call->status != 0 && !call->injected;
    /* Most routines do not validate the size, so it is an error even if the call succeeded. */
    finding_set_add(
        context->findings, traced,
        DIAGNOSTIC("small_workspace", SEVERITY_ERROR,
                   "Allocate and pass the size that " QUERY_SUFFIX
                   " returns. lwork is in elements, not bytes.",
                   .variant = size_index),
        "%s %" PRId64 " is less than the %" PRId64 " that %s" QUERY_SUFFIX " returned%s.",
        call->function->layout->fields[size_index].name, call->values[size_index].i, required_size,
        call->function->name, has_failed ? "" : ", so the call may overflow its workspace");
    return has_failed;
}

bool workspace_check_call(struct rule_context *context, const struct traced_call *traced)
{
    const struct call *call = &traced->call;
    if (call->function->library != LIBRARY_CUSOLVER || call->function->id >= API_FUNCTION_COUNT)
        return false;
    const struct query_mapping *mapping = get_query_mapping(call->function);
    if (!mapping->query)
        return false;
    struct bounded_map *sizes_by_key =
        rule_context_get_map(context, RULE_MAP_WORKSPACE_SIZES, sizeof(struct required_sizes));
    uint64_t key = compute_query_key(call, mapping);
    if (mapping->query->id == call->function->id) {
        if (call->status == 0)
            store_query_result(bounded_map_find_or_add(sizes_by_key, traced->process, key), call);
        return false;
    }
    const struct required_sizes *required = bounded_map_find(sizes_by_key, traced->process, key);
    const struct api_workspace *workspaces = api_get_routine(call->function)->workspaces;
    for (int location = 0; required && location < WORKSPACE_LOCATION_COUNT; location++)
        if (check_workspace_size(context, traced, workspaces[location].size_index,
                                 required->sizes[location]))
            return true;
    return false;
}
