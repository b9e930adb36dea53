/* Fires a tracepoint: serializes an event into the ring buffer of each session that enables it. */
#include "trace/lttng/probe.h"

#include <errno.h>
#include <lttng/ust-ringbuffer-context.h>
#include <stdatomic.h>
#include <string.h>

#include "trace/base/clock.h"
#include "trace/config/environment.h"
#include "trace/lttng/ust_loader.h"

#define LOAD_RELAXED(variable) __atomic_load_n(&(variable), __ATOMIC_RELAXED)

static _Atomic unsigned max_session_count;
/* After a consumer stall, events are dropped without blocking until this time. 0 otherwise. */
static _Atomic uint64_t resume_ns;

/* LTTng's filters and triggers read each field as 8 bytes, and a float as a double. */
static void build_filter_stack(const struct event *event, const union value *values,
                               union value *filter_stack)
{
    filter_stack->u = 0;
    for (unsigned i = 0; i < event->field_count; i++) {
        if (event->types[i] == TYPE_FLOAT)
            filter_stack++->f64 = values[i].f32;
        else if (event->types[i] != TYPE_UINT64_LIST)
            *filter_stack++ = values[i];
    }
}

static const void *get_variable_field_data(const struct event *event, const union value *values,
                                           unsigned index)
{
    return event->types[index] == TYPE_STRING && !*values[index].string ? EVENT_EMPTY_STRING
                                                                        : values[index].address;
}

static size_t get_variable_field_size(const struct event *event, const union value *values,
                                      unsigned index)
{
    return event->types[index] == TYPE_STRING
               ? strlen(get_variable_field_data(event, values, index)) + 1
               : values[index - 1].u * sizeof(uint64_t);
}

/* The channel of `record` has already blocked for a second, so its consumer is stalled or dead. */
static void start_backoff(void)
{
    static _Atomic uint64_t backoff_ns = 30 * NS_PER_SECOND;
    uint64_t expected = 0;
    if (atomic_compare_exchange_strong(&resume_ns, &expected, clock_get_ns() + backoff_ns))
        backoff_ns = backoff_ns * 2;
}

static bool is_backing_off(void)
{
    uint64_t until_ns = atomic_load_explicit(&resume_ns, memory_order_relaxed);
    if (until_ns && clock_get_ns() >= until_ns)
        resume_ns = until_ns = 0;
    return until_ns;
}

static bool reserve_event(const struct lttng_ust_channel_buffer *channel,
                          struct lttng_ust_ring_buffer_ctx *context)
{
    int result = channel->ops->event_reserve(context);
    if (result >= 0 || !get_run_directory())
        return result >= 0;
    /*
     * EIO: the buffer wrapped around to a writer that was preempted before its commit. LTTng does
     * not block for that.
     */
    for (int attempt = 0; result == -EIO && attempt < 1000; attempt++) {
        clock_sleep_ns(NS_PER_MS);
        result = channel->ops->event_reserve(context);
    }
    if (result == -ENOBUFS || result == -EIO)
        start_backoff();
    return result >= 0;
}

static bool record_event(struct lttng_ust_event_recorder *recorder,
                         struct lttng_ust_probe_ctx *probe, const struct event *event,
                         const union value *values)
{
    /* Packs the fixed-size fields first, so that a call's event needs only one event_write. */
    char packed[MAX_EVENT_FIELDS * sizeof *values];
    size_t packed_size = 0;
    size_t variable_size = 0;
    for (unsigned i = 0; i < event->field_count; i++) {
        memcpy(packed + packed_size, &values[i], sizeof *values);
        packed_size += event->sizes[i];
        if (!event->sizes[i])
            variable_size += get_variable_field_size(event, values, i);
    }

    const struct lttng_ust_channel_buffer *channel = recorder->chan;
    struct lttng_ust_ring_buffer_ctx context;
    lttng_ust_ring_buffer_ctx_init(&context, recorder, packed_size + variable_size, 1, probe);
    if (ust_is_disabled() || is_backing_off() || !reserve_event(channel, &context))
        return false;
    size_t written_size = 0;
    size_t fixed_offset = 0;
    for (unsigned i = 0; variable_size && i < event->field_count; i++) {
        fixed_offset += event->sizes[i];
        if (event->sizes[i])
            continue;
        channel->ops->event_write(&context, packed + written_size, fixed_offset - written_size, 1);
        channel->ops->event_write(&context, get_variable_field_data(event, values, i),
                                  get_variable_field_size(event, values, i), 1);
        written_size = fixed_offset;
    }
    channel->ops->event_write(&context, packed + written_size, packed_size - written_size, 1);
    channel->ops->event_commit(&context);
    return true;
}

enum event_result probe_deliver_event(const struct lttng_ust_event_common *subscriber,
                                      const struct event *event, const union value *values)
{
    bool is_recorder = subscriber->type == LTTNG_UST_EVENT_TYPE_RECORDER;
    if (!LOAD_RELAXED(subscriber->enabled))
        return EVENT_DISABLED;
    if (is_recorder) {
        const struct lttng_ust_event_recorder *recorder = subscriber->child;
        const struct lttng_ust_channel_common *channel = recorder->chan->parent;
        if (!LOAD_RELAXED(channel->session->active) || !LOAD_RELAXED(channel->enabled))
            return EVENT_DISABLED;
    }

    struct lttng_ust_probe_ctx probe = {sizeof probe, __builtin_return_address(0)};
    union value filter_stack[MAX_EVENT_FIELDS];
    bool has_filter = LOAD_RELAXED(subscriber->eval_filter);
    if (has_filter || !is_recorder)
        build_filter_stack(event, values, filter_stack);
    if (has_filter && subscriber->run_filter(subscriber, (const char *)filter_stack, &probe,
                                             nullptr) != LTTNG_UST_EVENT_FILTER_ACCEPT)
        return EVENT_DISABLED;
    if (is_recorder)
        return record_event(subscriber->child, &probe, event, values) ? EVENT_WRITTEN
                                                                      : EVENT_DROPPED;

    const struct lttng_ust_event_notifier *notifier = subscriber->child;
    struct lttng_ust_notification_ctx context = {sizeof context,
                                                 LOAD_RELAXED(notifier->eval_capture)};
    notifier->notification_send(notifier, (const char *)filter_stack, &probe, &context);
    return EVENT_DISABLED;
}

enum event_result event_write(const struct event *event, const union value *values)
{
    if (!event_is_enabled(event))
        return EVENT_DISABLED;
    enum event_result result = EVENT_DISABLED;
    unsigned session_count = 0;
    lttng.lttng_ust_tp_rcu_read_lock();
    const struct lttng_ust_tracepoint_probe *probe =
        __atomic_load_n(&event->tracepoint.probes, __ATOMIC_ACQUIRE);
    for (; probe && probe->func; probe++) {
        const struct lttng_ust_event_common *subscriber = probe->data;
        enum event_result session_result = probe_deliver_event(subscriber, event, values);
        result = session_result > result ? session_result : result;
        session_count += subscriber->type == LTTNG_UST_EVENT_TYPE_RECORDER;
    }
    lttng.lttng_ust_tp_rcu_read_unlock();
    if (session_count > atomic_load_explicit(&max_session_count, memory_order_relaxed))
        max_session_count = session_count;
    return result;
}

unsigned event_get_max_session_count(void)
{
    return max_session_count;
}
