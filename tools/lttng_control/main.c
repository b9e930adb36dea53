/*
 * Creates, starts and stops a recording's LTTng session through liblttng-ctl (see protocol.h).
 *
 * It is a separate program because liblttng-ctl has no timeouts, must see the shim's uid and the
 * run's LTTNG_HOME, and would otherwise be a load-time dependency of every blastrace command.
 * Each failure ends the process, which also frees the liblttng-ctl objects.
 */
#include <err.h>
#include <lttng/lttng.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tools/lttng_control/protocol.h"
#include "tools/storage/stream_files.h"
#include "trace/events/schema.h"

#define SESSION_NAME "blastrace"
#define CAPTURE_EVENTS CAPTURE_PROVIDER ":*"

enum {
    US_PER_MS = 1000,
    /* The switch timers bound the data that is lost, or left undecodable, when a daemon dies. */
    DEFAULT_SWITCH_TIMER_US = 1000 * US_PER_MS,
    METADATA_SWITCH_TIMER_US = 100 * US_PER_MS,
    RETENTION_SWITCH_TIMER_US = RETENTION_SWITCH_TIMER_NS / NS_PER_MS * US_PER_MS,
    /* Without a read timer, the traced program wakes the consumer by writing to a pipe. */
    READ_TIMER_US = 5 * US_PER_MS,
    /* The longest time that the traced program waits for a free sub-buffer. */
    BLOCKING_TIMEOUT_US = 1000 * US_PER_MS,
};

struct subbuffer_layout {
    uint64_t size;
    uint64_t count;
};

/* A sub-buffer must hold the largest event, which is blastrace:process. */
static const struct subbuffer_layout process_info_layout = {.size = 16 << 10, .count = 4};
/* With --keep-last, these have a channel of their own, so that they outlive the evicted calls. */
static char *process_info_events[] = {"blastrace:process", "blastrace:module", "blastrace:gap"};

/* With per-user buffers, a process that dies while it writes loses the events of the others. */
static struct lttng_domain domain = {.type = LTTNG_DOMAIN_UST, .buf_type = LTTNG_BUFFER_PER_PID};

/* Exits if `result` is a negated lttng_error_code. */
static void check_result(int result, const char *function, const char *argument)
{
    if (result < 0)
        errx(EXIT_FAILURE, "%s(%s) returned %d: %s", function, argument, result,
             lttng_strerror(result));
}

/* Exits if `object`, which `function` returned, is nullptr. */
static void *check_object(void *object, const char *function, const char *argument)
{
    if (!object)
        errx(EXIT_FAILURE, "%s(%s) returned NULL", function, argument);
    return object;
}

static void create_session(const char *destination)
{
    struct lttng_session_descriptor *descriptor = check_object(
        *destination == '/'
            ? lttng_session_descriptor_local_create(SESSION_NAME, destination)
            : lttng_session_descriptor_network_create(SESSION_NAME, destination, nullptr),
        "lttng_session_descriptor_*_create", destination);
    int code = lttng_create_session_ext(descriptor);
    check_result(code == LTTNG_OK ? 0 : -code, "lttng_create_session_ext", destination);
    lttng_session_descriptor_destroy(descriptor);
}

static struct lttng_channel *create_channel(const char *name, unsigned switch_timer_us)
{
    struct lttng_channel *channel =
        check_object(lttng_channel_create(&domain), "lttng_channel_create", name);
    snprintf(channel->name, sizeof channel->name, "%s", name);
    channel->attr.switch_timer_interval = switch_timer_us;
    return channel;
}

static void enable_event_channel(struct lttng_handle *handle, const char *name,
                                 struct subbuffer_layout layout, unsigned switch_timer_us)
{
    struct lttng_channel *channel = create_channel(name, switch_timer_us);
    channel->attr.subbuf_size = layout.size;
    channel->attr.num_subbuf = layout.count;
    channel->attr.read_timer_interval = READ_TIMER_US;
    check_result(lttng_channel_set_blocking_timeout(channel, BLOCKING_TIMEOUT_US),
                 "lttng_channel_set_blocking_timeout", name);
    check_result(lttng_channel_set_monitor_timer_interval(channel, 0),
                 "lttng_channel_set_monitor_timer_interval", name);
    check_result(lttng_enable_channel(handle, channel), "lttng_enable_channel", name);
    lttng_channel_destroy(channel);
}

/* LTTng 2.13 takes the attributes of the metadata stream from a channel with this name. */
static void set_metadata_switch_timer(struct lttng_handle *handle)
{
    struct lttng_channel *channel = create_channel("metadata", METADATA_SWITCH_TIMER_US);
    check_result(lttng_enable_channel(handle, channel), "lttng_enable_channel", channel->name);
    lttng_channel_destroy(channel);
}

static void enable_events_except(struct lttng_handle *handle, const char *channel_name,
                                 const char *pattern, char **exclusions, int exclusion_count)
{
    struct lttng_event *event = check_object(lttng_event_create(), "lttng_event_create", pattern);
    snprintf(event->name, sizeof event->name, "%s", pattern);
    event->type = LTTNG_EVENT_TRACEPOINT;
    event->loglevel_type = LTTNG_EVENT_LOGLEVEL_ALL;
    event->loglevel = -1;
    check_result(lttng_enable_event_with_exclusions(handle, event, channel_name, nullptr,
                                                    exclusion_count, exclusions),
                 "lttng_enable_event_with_exclusions", pattern);
    lttng_event_destroy(event);
}

static void enable_events(struct lttng_handle *handle, const char *channel_name,
                          const char *pattern)
{
    enable_events_except(handle, channel_name, pattern, nullptr, 0);
}

static void configure_keep_all(struct lttng_handle *handle, struct subbuffer_layout layout)
{
    enable_event_channel(handle, CALLS_CHANNEL, layout, DEFAULT_SWITCH_TIMER_US);
    enable_events(handle, CALLS_CHANNEL, "cublas:*");
    enable_events(handle, CALLS_CHANNEL, "cusolver:*");
    enable_events(handle, CALLS_CHANNEL, "blastrace:*");
    enable_events(handle, CALLS_CHANNEL, CAPTURE_EVENTS);
}

static void configure_keep_last(struct lttng_handle *handle, struct subbuffer_layout layout)
{
    enable_event_channel(handle, CALLS_CHANNEL, layout, RETENTION_SWITCH_TIMER_US);
    enable_event_channel(handle, PROCESS_INFO_CHANNEL, process_info_layout,
                         RETENTION_SWITCH_TIMER_US);
    enable_events(handle, CALLS_CHANNEL, "cublas:*");
    enable_events(handle, CALLS_CHANNEL, "cusolver:*");
    int event_count = sizeof process_info_events / sizeof *process_info_events;
    enable_events_except(handle, CALLS_CHANNEL, "blastrace:*", process_info_events, event_count);
    for (int i = 0; i < event_count; i++)
        enable_events(handle, PROCESS_INFO_CHANNEL, process_info_events[i]);
    enable_events(handle, PROCESS_INFO_CHANNEL, CAPTURE_EVENTS);
}

static void configure_session(struct subbuffer_layout layout, bool is_keep_last)
{
    struct lttng_handle *handle = check_object(lttng_create_handle(SESSION_NAME, &domain),
                                               "lttng_create_handle", SESSION_NAME);
    if (is_keep_last)
        configure_keep_last(handle, layout);
    else
        configure_keep_all(handle, layout);
    set_metadata_switch_timer(handle);
    lttng_destroy_handle(handle);
}

static void start_session(void)
{
    check_result(lttng_start_tracing(SESSION_NAME), "lttng_start_tracing", SESSION_NAME);
}

int main(int argc, char **argv)
{
    check_result(lttng_set_tracing_group(NONEXISTENT_TRACING_GROUP), "lttng_set_tracing_group",
                 NONEXISTENT_TRACING_GROUP);
    if (argc == 6 && strcmp(argv[1], "create") == 0) {
        struct subbuffer_layout layout = {.size = strtoull(argv[3], nullptr, 10),
                                          .count = strtoull(argv[4], nullptr, 10)};
        create_session(argv[2]);
        configure_session(layout, strcmp(argv[5], "keep-last") == 0);
        start_session();
    } else if (argc == 2 && strcmp(argv[1], "start") == 0) {
        start_session();
    } else if (argc == 2 && strcmp(argv[1], "stop") == 0) {
        check_result(lttng_stop_tracing(SESSION_NAME), "lttng_stop_tracing", SESSION_NAME);
    } else {
        errx(EXIT_FAILURE, "this program is internal to `blastrace record`");
    }
    return EXIT_SUCCESS;
}
