/* Runs a libbabeltrace2 graph whose sink merges the events of all streams by timestamp. */
#include "tools/decode/ctf_source.h"

#include <string.h>
#include <sys/resource.h>

#include "tools/common/install_paths.h"
#include "tools/common/message.h"

struct stream_cursor {
    struct ctf_source *source;
    const bt_port_output *output;
    bt_self_component_port_input *input;
    bt_message_iterator *iterator;
    bt_message_array_const messages;
    uint64_t message_count;
    uint64_t message_index;
    int64_t time_ns; /* of the event at `message_index` */
    const char *stream_path;
    uint64_t complete_packet_count;
};

/* A custom sink, because Babeltrace's muxer aborts all streams when one fails to decode. */
struct merge_sink {
    GArray *cursors;
    ctf_event_handler *handle_event;
    void *context;
};

static struct stream_cursor *get_cursor(const struct merge_sink *sink, guint index)
{
    return &g_array_index(sink->cursors, struct stream_cursor, index);
}

static bool fetch_messages(struct stream_cursor *cursor)
{
    cursor->message_index = cursor->message_count = 0;
    bt_message_iterator_next_status status =
        bt_message_iterator_next(cursor->iterator, &cursor->messages, &cursor->message_count);
    if (status == BT_MESSAGE_ITERATOR_NEXT_STATUS_OK)
        return true;
    cursor->message_count = 0;
    cursor->source->is_damaged |= status != BT_MESSAGE_ITERATOR_NEXT_STATUS_END;
    if (status != BT_MESSAGE_ITERATOR_NEXT_STATUS_END && cursor->stream_path &&
        cursor->source->on_damage)
        cursor->source->on_damage(cursor->stream_path, cursor->complete_packet_count);
    bt_current_thread_clear_error();
    return false;
}

static void handle_non_event_message(const bt_message *message, struct stream_cursor *cursor)
{
    struct ctf_source *source = cursor->source;
    uint64_t count = 0;
    bt_message_type type = bt_message_get_type(message);
    if (type == BT_MESSAGE_TYPE_DISCARDED_EVENTS &&
        bt_message_discarded_events_get_count(message, &count) ==
            BT_PROPERTY_AVAILABILITY_AVAILABLE)
        source->discarded_event_count += count;
    cursor->complete_packet_count += type == BT_MESSAGE_TYPE_PACKET_END;
    if (type == BT_MESSAGE_TYPE_STREAM_BEGINNING) {
        const bt_stream *stream = bt_message_stream_beginning_borrow_stream_const(message);
        cursor->stream_path = g_intern_string(bt_stream_get_name(stream));
        const bt_trace *trace = bt_stream_borrow_trace_const(stream);
        const bt_value *host =
            bt_trace_borrow_environment_entry_value_by_name_const(trace, "hostname");
        g_autofree char *name =
            sanitize_text(host && bt_value_is_string(host) ? bt_value_string_get(host) : "");
        source->host = g_intern_string(name);
        const bt_clock_class *clock =
            bt_stream_class_borrow_default_clock_class_const(bt_stream_borrow_class_const(stream));
        if (clock && bt_clock_class_cycles_to_ns_from_origin(clock, 0, &source->clock_offset_ns))
            bt_current_thread_clear_error();
    }
}

static bool is_stream_selected(const struct stream_cursor *cursor)
{
    const char *slash = cursor->stream_path ? strrchr(cursor->stream_path, '/') : nullptr;
    return !cursor->source->stream_names || !slash ||
           g_hash_table_contains(cursor->source->stream_names, slash + 1);
}

/*
 * Advances to the next event, unless the cursor is at one. Returns false at the end of the stream.
 */
static bool seek_event(struct stream_cursor *cursor)
{
    while (cursor->message_index < cursor->message_count || fetch_messages(cursor)) {
        const bt_message *message = cursor->messages[cursor->message_index];
        if (bt_message_get_type(message) == BT_MESSAGE_TYPE_EVENT &&
            bt_message_event_borrow_stream_class_default_clock_class_const(message)) {
            if (bt_clock_snapshot_get_ns_from_origin(
                    bt_message_event_borrow_default_clock_snapshot_const(message),
                    &cursor->time_ns))
                bt_current_thread_clear_error();
            return true;
        }
        handle_non_event_message(message, cursor);
        bt_message_put_ref(message);
        cursor->message_index++;
        if (!is_stream_selected(cursor))
            return false;
    }
    return false;
}

static void close_cursor(struct stream_cursor *cursor)
{
    while (cursor->message_index < cursor->message_count)
        bt_message_put_ref(cursor->messages[cursor->message_index++]);
    BT_MESSAGE_ITERATOR_PUT_REF_AND_RESET(cursor->iterator);
}

static void sift_down(struct stream_cursor **heap, size_t count, size_t parent)
{
    for (size_t child; (child = 2 * parent + 1) < count; parent = child) {
        child += child + 1 < count && heap[child + 1]->time_ns < heap[child]->time_ns;
        if (heap[parent]->time_ns <= heap[child]->time_ns)
            break;
        struct stream_cursor *later = heap[parent];
        heap[parent] = heap[child];
        heap[child] = later;
    }
}

static void merge_streams(const struct merge_sink *sink)
{
    g_autofree struct stream_cursor **heap = g_new(struct stream_cursor *, sink->cursors->len);
    size_t count = 0;
    for (guint i = 0; i < sink->cursors->len; i++)
        if (get_cursor(sink, i)->iterator)
            heap[count++] = get_cursor(sink, i);
    for (size_t i = count; i-- > 0;)
        sift_down(heap, count, i);

    for (bool should_continue = true; should_continue && count > 0; sift_down(heap, count, 0)) {
        struct stream_cursor *earliest = heap[0];
        const bt_message *message = earliest->messages[earliest->message_index++];
        should_continue = sink->handle_event(bt_message_event_borrow_event_const(message),
                                             earliest->time_ns, earliest->source, sink->context);
        bt_message_put_ref(message);
        if (!seek_event(earliest)) {
            close_cursor(earliest);
            heap[0] = heap[--count];
        }
    }
}

static bt_component_class_sink_consume_method_status consume_messages(bt_self_component_sink *self)
{
    const struct merge_sink *sink =
        bt_self_component_get_data(bt_self_component_sink_as_self_component(self));
    for (guint i = 0; i < sink->cursors->len; i++) {
        struct stream_cursor *cursor = get_cursor(sink, i);
        if (bt_message_iterator_create_from_sink_component(self, cursor->input,
                                                           &cursor->iterator)) {
            cursor->source->is_damaged = true;
            bt_current_thread_clear_error();
        } else if (!seek_event(cursor)) {
            /* Most per-CPU streams are empty, and each holds a file descriptor. */
            close_cursor(cursor);
        }
    }
    merge_streams(sink);
    for (guint i = 0; i < sink->cursors->len; i++)
        close_cursor(get_cursor(sink, i));
    return BT_COMPONENT_CLASS_SINK_CONSUME_METHOD_STATUS_END;
}

static bt_component_class_initialize_method_status add_ports(bt_self_component_sink *self,
                                                             bt_self_component_sink_configuration *,
                                                             const bt_value *, void *data)
{
    const struct merge_sink *sink = data;
    bt_self_component_set_data(bt_self_component_sink_as_self_component(self), data);
    for (guint i = 0; i < sink->cursors->len; i++) {
        g_autofree char *name = g_strdup_printf("%u", i);
        bt_self_component_sink_add_input_port(self, name, nullptr, &get_cursor(sink, i)->input);
    }
    return BT_COMPONENT_CLASS_INITIALIZE_METHOD_STATUS_OK;
}

static bool add_source(bt_graph *graph, const bt_component_class_source *class,
                       struct ctf_source *source, struct merge_sink *sink)
{
    bt_value *parameters = bt_value_map_create();
    bt_value *inputs = nullptr;
    bt_value_map_insert_empty_array_entry(parameters, "inputs", &inputs);
    bt_value_array_append_string_element(
        inputs, source->repaired_directory ? source->repaired_directory : source->directory);
    g_autofree char *name = g_strdup_printf("%p", (void *)source);
    const bt_component_source *component = nullptr;
    bool is_added = bt_graph_add_source_component(graph, class, name, parameters,
                                                  BT_LOGGING_LEVEL_NONE, &component) == 0;
    bt_current_thread_clear_error();
    bt_value_put_ref(parameters);
    for (uint64_t i = 0; is_added && i < bt_component_source_get_output_port_count(component);
         i++) {
        struct stream_cursor cursor = {
            .source = source,
            .output = bt_component_source_borrow_output_port_by_index_const(component, i)};
        g_array_append_val(sink->cursors, cursor);
    }
    source->is_damaged |= !is_added;
    if (!is_added)
        source->is_rejected = source->repaired_directory || !source->create_repaired_copy ||
                              !(source->repaired_directory = source->create_repaired_copy(source));
    return is_added;
}

/*
 * A source that fails to initialize invalidates its graph. After a failure, each remaining source
 * is tested in a graph of its own, and the graph is then rebuilt without the rejected ones.
 */
static bt_graph *create_source_graph(const bt_component_class_source *ctf, GPtrArray *sources,
                                     struct merge_sink *sink)
{
    for (;;) {
        bt_graph *graph = bt_graph_create(0);
        bool is_valid = true;
        for (guint i = 0; i < sources->len; i++) {
            if (!is_valid) {
                bt_graph_put_ref(graph);
                graph = bt_graph_create(0);
            }
            if (!((struct ctf_source *)sources->pdata[i])->is_rejected)
                is_valid &= add_source(graph, ctf, sources->pdata[i], sink);
        }
        if (is_valid)
            return graph;
        bt_graph_put_ref(graph);
        g_array_set_size(sink->cursors, 0);
    }
}

static void run_graph(const bt_component_class_source *ctf, GPtrArray *sources,
                      struct merge_sink *sink)
{
    bt_graph *graph = create_source_graph(ctf, sources, sink);
    bt_component_class_sink *class = bt_component_class_sink_create("blastrace", consume_messages);
    bt_component_class_sink_set_initialize_method(class, add_ports);
    const bt_component_sink *component = nullptr;
    bt_graph_add_sink_component_with_initialize_method_data(graph, class, "reader", nullptr, sink,
                                                            BT_LOGGING_LEVEL_NONE, &component);
    for (guint i = 0; i < sink->cursors->len; i++)
        bt_graph_connect_ports(graph, get_cursor(sink, i)->output,
                               bt_component_sink_borrow_input_port_by_index_const(component, i),
                               nullptr);
    bt_graph_run(graph);
    bt_graph_put_ref(graph);
    bt_component_class_sink_put_ref(class);
}

/* Returns a new reference to Babeltrace's ctf plugin, or nullptr if it is not installed. */
static const bt_plugin *load_ctf_plugin(void)
{
    g_setenv("LIBBABELTRACE2_DISABLE_PYTHON_PLUGINS", "1",
             TRUE); /* avoids starting an interpreter */
    g_autofree char *bundled_path = install_find_bundled_file("plugins/babeltrace-plugin-ctf.so");
    const bt_plugin *plugin = nullptr;
    const bt_plugin_set *set = nullptr;
    if (!bundled_path)
        bt_plugin_find("ctf", BT_TRUE, BT_FALSE, BT_TRUE, BT_TRUE, BT_FALSE, &plugin);
    else if (bt_plugin_find_all_from_file(bundled_path, BT_FALSE, &set) == 0)
        bt_plugin_get_ref(plugin = bt_plugin_set_borrow_plugin_by_index_const(set, 0));
    bt_plugin_set_put_ref(set);
    return plugin;
}

bool ctf_sources_read(GPtrArray *sources, ctf_event_handler *handle_event, void *context)
{
    if (sources->len == 0)
        return true;
    /* All streams are open simultaneously, and each process has one stream per CPU. */
    struct rlimit file_limit;
    getrlimit(RLIMIT_NOFILE, &file_limit);
    file_limit.rlim_cur = file_limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &file_limit);

    const bt_plugin *plugin = load_ctf_plugin();
    if (!plugin)
        return log_error("Babeltrace 2's ctf plugin is missing. Install libbabeltrace2, or set "
                         "BABELTRACE_PLUGIN_PATH to its plugin directory.");
    struct merge_sink sink = {g_array_new(FALSE, FALSE, sizeof(struct stream_cursor)), handle_event,
                              context};
    run_graph(bt_plugin_borrow_source_component_class_by_name_const(plugin, "fs"), sources, &sink);
    g_array_unref(sink.cursors);
    bt_plugin_put_ref(plugin);
    return true;
}
