/* The steps of one call, in order: classify, select a fault, record, apply the fault, write. */
#include "interpose/call_path.h"

#include <string.h>

#include "interpose/resolve/state.h"
#include "trace/base/errno_guard.h"
#include "trace/cuda/inspect.h"
#include "trace/cuda/legacy_error.h"
#include "trace/events/module_cache.h"
#include "trace/recorder.h"

static void init_context(struct call_context *context, uintptr_t site)
{
    const struct dispatch_entry *entry = context->entry = current_dispatch_entry;
    /* entries.S has loaded this already, but ThreadSanitizer does not instrument assembly. */
    (void)atomic_load_explicit(&entry->enabled_flag, memory_order_acquire);
    context->real_function = entry->real_function;
    struct call *call = &context->call;
    call->function = entry->function;
    call->site = site;
    call->status = 0;
    call->injected = false;
    /* NVIDIA's libraries also call each other from their own threads, and from untraced calls. */
    call->depth = call_depth ? call_depth : module_cache_lookup(site)->is_nvidia_library;
}

/*
 * Most calls are only forwarded or counted. Unless they fail, nothing that is done for them can
 * change errno or the result.
 */
static bool needs_all_steps(const struct call_context *context)
{
    return call_mode_is_timed(context->mode) || context->entry->needs_all_steps;
}

static void reset_inputs(struct call *call)
{
    call->stream = 0;
    call_reset_derived_fields(call);
}

[[gnu::noinline]]
static void begin_all_steps(struct call_context *context)
{
    const struct dispatch_entry *entry = context->entry;
    struct call *call = &context->call;
    PRESERVE_ERRNO();

    reset_inputs(call);
    if (entry->needs_inputs || call_mode_is_timed(context->mode))
        inspect_inputs(call, entry->real_api);
    if (entry->policy.has_filter)
        context->mode = call_mode_apply_filter(context->mode, call);

    context->is_fault_candidate = entry->is_fault_candidate && call->depth == 0;
    if (context->is_fault_candidate && call_fault_select(&context->fault, call))
        memset(&context->result, 0, sizeof context->result);
    context->checks_numerics = entry->checks_numerics && !call->injected &&
                               call_mode_owns_gpu_work(context->mode) &&
                               numerics_begin_call(&context->numerics, call, entry->real_api);
    recorder_begin_call(call, context->mode, entry->real_api);
}

bool call_path_begin(struct call_context *context, void *return_address)
{
    init_context(context, (uintptr_t)return_address);
    call_depth++;
    const struct dispatch_entry *entry = context->entry;
    context->mode = call_mode_classify(&entry->policy, &context->call, entry->real_api);
    if (needs_all_steps(context)) {
        begin_all_steps(context);
    } else if (call_mode_is_recorded(context->mode)) {
        context->is_fault_candidate = context->checks_numerics = false; /* read if it fails */
        reset_inputs(&context->call);
        recorder_begin_call(&context->call, context->mode, entry->real_api);
    }
    return !context->call.injected;
}

/* For a legacy function that returns a value: a complex one fills two fields. */
static void store_return_value(struct call *call, const union return_value *result)
{
    const struct api_layout *layout = call->function->layout;
    const char *bytes = (const char *)result;
    for (int i = (int)layout->key_indexes[KEY_RETURN_VALUE]; i >= 0 && i < layout->field_count;
         i++) {
        union value value = {};
        memcpy(&value, bytes, value_get_size(layout->fields[i].type));
        bytes += value_get_size(layout->fields[i].type);
        if (layout->fields[i].type == TYPE_INT32)
            value.i = result->as_int32;
        call_set_field(call, i, value);
    }
}

static bool returns_status(const struct call *call)
{
    return call->function->error_channel == ERROR_CHANNEL_STATUS;
}

[[gnu::noinline]]
static void end_all_steps(struct call_context *context)
{
    const struct dispatch_entry *entry = context->entry;
    struct call *call = &context->call;
    bool is_timed = call_mode_is_timed(context->mode);
    if (is_timed && !call->injected)
        recorder_stop_host_timer(call);
    PRESERVE_ERRNO();

    if (returns_status(call) && !call->injected)
        call->status = context->result.as_int32;
    if (entry->is_legacy && call->depth == 0)
        legacy_error_track_call(call, entry->real_api, is_timed);
    recorder_stop_gpu_timer(call, context->mode);

    if (context->is_fault_candidate)
        call_fault_apply(&context->fault, call, entry->real_api, &context->result);
    if (returns_status(call))
        context->result.as_int32 = call->status;
    else if (is_timed)
        store_return_value(call, &context->result);
    if (context->checks_numerics && call->status == 0)
        numerics_end_call(&context->numerics, call, entry->real_api,
                          call_fault_has_poisoned(&context->fault, call));
    recorder_end_call(call, context->mode, entry->real_api);
}

static bool has_failure_to_record(const struct call_context *context)
{
    return call_mode_is_recorded(context->mode) && returns_status(&context->call) &&
           context->result.as_int32 != 0;
}

void call_path_end(struct call_context *context)
{
    if (needs_all_steps(context) || has_failure_to_record(context))
        end_all_steps(context);
    else
        recorder_end_call(&context->call, context->mode, context->entry->real_api);
    call_depth--;
}
