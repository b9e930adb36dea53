/* Tests how call_joiner matches GPU times, devInfo values and graph replays to calls. */
#include "tests/support/call_builder.h"
#include "tests/support/cmocka_support.h"
#include "tools/read/call_joiner.h"

enum { PROCESS_COUNT = 3 };
static const struct traced_process processes[PROCESS_COUNT] = {{.pid = 0}, {.pid = 1}, {.pid = 2}};

enum delivery_mode { IMMEDIATE, DEFERRED, DETACHED };

/* The joiner under test. Each callback appends a word such as "call(0:7,gpu=50)" to `callbacks`. */
struct fixture {
    struct call_joiner *joiner;
    struct selector where;
    struct call_filter filter;
    GString *callbacks;
    uint64_t call_count;
};

static void append_callback(struct fixture *fixture, const char *name,
                            const struct traced_call *traced, const struct gpu_run *run)
{
    GString *text = fixture->callbacks;
    g_string_append_printf(text, "%s%s(%d:%lu", text->len ? " " : "", name, traced->process->pid,
                           traced->call.id);
    if (run->replay_number)
        g_string_append_printf(text, ",replay=%u,time=%ld,host=%lu", run->replay_number,
                               traced->time_ns, traced->call.host_ns);
    if (run->is_known)
        g_string_append_printf(text, ",gpu=%lu", run->duration_ns);
    if (run->kernels)
        g_string_append_printf(text, ",%s=%lu", run->kernels->names[0], run->kernel_ns[0]);
    if (traced->has_dev_info)
        g_string_append_printf(text, ",info[%ld]=%d", traced->dev_info_index, traced->dev_info);
    g_string_append_c(text, ')');
}

static void on_call(struct traced_call *traced, void *context)
{
    struct fixture *fixture = context;
    fixture->call_count++;
    traced->user_data = GSIZE_TO_POINTER(traced->call.id);
    traced->cost.flops = 2.0 * (double)traced->call.id;
    append_callback(fixture, "call", traced, &traced->gpu);
}

static void on_gpu_run(const struct traced_call *traced, const struct gpu_run *run, void *context)
{
    append_callback(context, "run", traced, run);
}

static void on_detached_gpu_run(void *user_data, struct call_cost cost, const struct gpu_run *run,
                                void *context)
{
    GString *text = ((struct fixture *)context)->callbacks;
    g_string_append_printf(text, "%sdetached(%zu,flops=%g,gpu=%lu)", text->len ? " " : "",
                           GPOINTER_TO_SIZE(user_data), cost.flops, run->duration_ns);
}

static void on_dev_info(const struct traced_call *traced, void *context)
{
    append_callback(context, "info", traced, &(struct gpu_run){});
}

/* `where` may be nullptr. */
static struct fixture *create_fixture(enum delivery_mode mode, const char *where)
{
    struct fixture *fixture = g_new0(struct fixture, 1);
    fixture->callbacks = g_string_new(nullptr);
    fixture->filter = FILTER_NONE;
    if (where) {
        assert_true(
            selector_parse(&fixture->where, where, &filter_field_schema, &(struct parse_error){}));
        fixture->filter.where = &fixture->where;
    }
    struct trace_visitor visitor = {
        .waits_for_async_fields = mode == DEFERRED,
        .on_call = on_call,
        .on_gpu_run = on_gpu_run,
        .on_detached_gpu_run = mode == DETACHED ? on_detached_gpu_run : nullptr,
        .on_dev_info = on_dev_info,
        .context = fixture,
    };
    fixture->joiner = call_joiner_new(&fixture->filter, &visitor);
    return fixture;
}

static void discard_callbacks(struct fixture *fixture)
{
    g_string_truncate(fixture->callbacks, 0);
}

/* Compares the callbacks since the previous assertion. */
static void assert_callbacks(struct fixture *fixture, const char *expected)
{
    assert_string_equal(fixture->callbacks->str, expected);
    discard_callbacks(fixture);
}

/* Ends the trace and frees `fixture`. `expected_warning` is a substring, or nullptr for none. */
static void finish_fixture(struct fixture *fixture, const char *expected_callbacks,
                           const char *expected_warning)
{
    struct read_result *result = read_result_new(nullptr);
    call_joiner_finish(fixture->joiner, result);
    assert_callbacks(fixture, expected_callbacks);
    assert_int_equal(result->warnings->len, expected_warning != nullptr);
    if (expected_warning)
        assert_non_null(strstr(result->warnings->pdata[0], expected_warning));
    read_result_free(result);
    selector_clear(&fixture->where);
    g_string_free(fixture->callbacks, TRUE);
    g_free(fixture);
}

static struct traced_call build_gemm(int pid, uint64_t call_id, enum gpu_work gpu_work)
{
    static struct call gemm;
    if (!gemm.function)
        gemm = build_call("cublasSgemm_v2", "m=8");
    struct traced_call traced = {.process = &processes[pid], .call = gemm};
    traced.call.id = call_id;
    traced.call.gpu_work = gpu_work;
    traced.call.host_ns = 5;
    return traced;
}

/* Unlike a GEMM, it has a devInfo parameter. */
static struct traced_call build_potrf(int pid, uint64_t call_id, enum gpu_work gpu_work)
{
    struct traced_call traced = {.process = &processes[pid],
                                 .call = build_call("cusolverDnSpotrf", "n=8 devInfo=64")};
    traced.call.id = call_id;
    traced.call.gpu_work = gpu_work;
    return traced;
}

static void add_call(struct fixture *fixture, struct traced_call traced)
{
    call_joiner_add_call(fixture->joiner, &traced);
}

static void add_run(struct fixture *fixture, int pid, uint64_t call_id, uint64_t duration_ns)
{
    call_joiner_add_gpu_run(fixture->joiner, &processes[pid], call_id,
                            &(struct gpu_run){.is_known = true, .duration_ns = duration_ns});
}

/* In process 0. The event's timestamp is 1000 times `replay_number`. */
static void add_replay(struct fixture *fixture, uint64_t call_id, uint32_t replay_number,
                       uint64_t duration_ns)
{
    struct gpu_run run = {.is_known = true,
                          .replay_number = replay_number,
                          .duration_ns = duration_ns,
                          .report_time_ns = INT64_C(1000) * replay_number};
    call_joiner_add_gpu_run(fixture->joiner, &processes[0], call_id, &run);
}

static void add_dev_info(struct fixture *fixture, int pid, uint64_t call_id, int32_t info)
{
    call_joiner_add_dev_info(fixture->joiner, &processes[pid], call_id, info, 2);
}

/* Adds more GEMMs than `max_bytes` can hold, from `first_id`. Returns the last id. */
static uint64_t overflow_queue(struct fixture *fixture, uint64_t first_id, size_t max_bytes,
                               enum gpu_work gpu_work)
{
    uint64_t last_id = first_id + max_bytes / offsetof(struct traced_call, call.values);
    for (uint64_t call_id = first_id; call_id <= last_id; call_id++) {
        add_call(fixture, build_gemm(0, call_id, gpu_work));
        discard_callbacks(fixture);
    }
    return last_id;
}

TEST(immediate_mode_delivers_async_fields_separately)
{
    struct fixture *fixture = create_fixture(IMMEDIATE, nullptr);
    add_call(fixture, build_potrf(0, 1, GPU_WORK_QUEUED));
    assert_callbacks(fixture, "call(0:1)");
    add_run(fixture, 0, 1, 50);
    add_dev_info(fixture, 0, 1, 3);
    finish_fixture(fixture, "run(0:1,gpu=50) info(0:1,info[2]=3)", nullptr);
}

TEST(deferred_mode_waits_for_both_fields_and_preserves_call_order)
{
    struct fixture *fixture = create_fixture(DEFERRED, nullptr);
    add_call(fixture, build_potrf(0, 1, GPU_WORK_QUEUED));
    add_call(fixture, build_gemm(0, 2, GPU_WORK_QUEUED));
    add_call(fixture, build_gemm(0, 3, GPU_WORK_NONE));
    add_run(fixture, 0, 2, 20);
    add_run(fixture, 0, 1, 10);
    assert_callbacks(fixture, "");
    add_dev_info(fixture, 0, 1, 0);
    assert_callbacks(fixture, "call(0:1,gpu=10,info[2]=0) call(0:2,gpu=20) call(0:3)");
    finish_fixture(fixture, "", nullptr);
}

TEST(detached_mode_passes_user_data_and_cost)
{
    struct fixture *fixture = create_fixture(DETACHED, nullptr);
    add_call(fixture, build_gemm(0, 7, GPU_WORK_QUEUED));
    add_call(fixture, build_potrf(0, 8, GPU_WORK_QUEUED));
    discard_callbacks(fixture);
    add_run(fixture, 0, 7, 70);
    add_run(fixture, 0, 8, 80);
    finish_fixture(fixture, "detached(7,flops=14,gpu=70) detached(8,flops=16,gpu=80)", nullptr);
}

TEST(gpu_run_before_its_call_is_joined)
{
    for (enum delivery_mode mode = IMMEDIATE; mode <= DETACHED; mode++) {
        struct fixture *fixture = create_fixture(mode, nullptr);
        add_run(fixture, 0, 1, 50);
        add_call(fixture, build_gemm(0, 1, GPU_WORK_QUEUED));
        assert_callbacks(fixture, "call(0:1,gpu=50)");
        finish_fixture(fixture, "", nullptr);
    }
}

TEST(early_gpu_run_is_not_joined_to_another_call)
{
    struct fixture *fixture = create_fixture(IMMEDIATE, nullptr);
    add_run(fixture, 0, 1, 50);
    for (uint64_t call_id = 2; call_id < 5000; call_id++) {
        add_call(fixture, build_gemm(0, call_id, GPU_WORK_QUEUED));
        assert_null(strstr(fixture->callbacks->str, "gpu="));
        discard_callbacks(fixture);
    }
    finish_fixture(fixture, "", nullptr);
}

TEST(kernel_times_are_copied)
{
    struct fixture *fixture = create_fixture(DEFERRED, nullptr);
    uint64_t kernel_ns = 11;
    struct gpu_run run = {.is_known = true,
                          .duration_ns = 30,
                          .kernels = string_pool_intern_kernels("gemm"),
                          .kernel_ns = &kernel_ns};
    add_call(fixture, build_gemm(0, 1, GPU_WORK_QUEUED));
    add_call(fixture, build_gemm(0, 2, GPU_WORK_QUEUED));
    call_joiner_add_gpu_run(fixture->joiner, &processes[0], 2, &run);
    kernel_ns = 22;
    call_joiner_add_gpu_run(fixture->joiner, &processes[0], 3, &run);
    kernel_ns = 33;
    add_call(fixture, build_gemm(0, 3, GPU_WORK_QUEUED));
    finish_fixture(fixture, "call(0:1) call(0:2,gpu=30,gemm=11) call(0:3,gpu=30,gemm=22)", nullptr);
}

TEST(dev_info_before_its_call_warns_if_non_zero)
{
    struct fixture *fixture = create_fixture(DEFERRED, nullptr);
    add_dev_info(fixture, 0, 1, 3);
    add_dev_info(fixture, 0, 2, 0);
    add_call(fixture, build_potrf(0, 1, GPU_WORK_NONE));
    finish_fixture(fixture, "call(0:1)", " 1 non-zero devInfo ");
}

TEST(end_of_trace_delivers_calls_with_missing_fields)
{
    struct fixture *fixture = create_fixture(DEFERRED, nullptr);
    add_call(fixture, build_gemm(0, 1, GPU_WORK_QUEUED));
    add_call(fixture, build_potrf(0, 2, GPU_WORK_QUEUED));
    add_run(fixture, 0, 2, 20);
    assert_callbacks(fixture, "");
    finish_fixture(fixture, "call(0:1) call(0:2,gpu=20)", nullptr);
}

TEST(flush_delivers_pending_calls_and_drops_stored_calls)
{
    struct fixture *fixture = create_fixture(DEFERRED, nullptr);
    add_call(fixture, build_gemm(0, 1, GPU_WORK_QUEUED));
    add_call(fixture, build_gemm(0, 2, GPU_WORK_CAPTURED));
    call_joiner_flush(fixture->joiner);
    assert_callbacks(fixture, "call(0:1) call(0:2)");
    add_run(fixture, 0, 1, 10);
    add_replay(fixture, 2, 1, 20);
    finish_fixture(fixture, "", " 1 graph replay ");
}

TEST(nested_failed_and_captured_calls_do_not_wait_for_dev_info)
{
    struct fixture *fixture = create_fixture(DEFERRED, nullptr);
    struct traced_call nested = build_potrf(0, 1, GPU_WORK_NONE);
    struct traced_call failed = build_potrf(0, 2, GPU_WORK_NONE);
    nested.call.depth = 1;
    failed.call.status = 3;
    add_call(fixture, nested);
    add_call(fixture, failed);
    add_call(fixture, build_potrf(0, 3, GPU_WORK_CAPTURED));
    add_replay(fixture, 3, 1, 30);
    assert_callbacks(fixture,
                     "call(0:1) call(0:2) call(0:3) call(0:3,replay=1,time=1000,host=0,gpu=30)");
    finish_fixture(fixture, "", nullptr);
}

TEST(nested_call_and_its_caller_keep_their_own_gpu_times)
{
    struct fixture *fixture = create_fixture(DEFERRED, nullptr);
    struct traced_call nested = build_gemm(0, 2, GPU_WORK_QUEUED);
    nested.call.depth = 1;
    add_call(fixture, nested); /* it returns before its caller, which has the lower id */
    add_call(fixture, build_potrf(0, 1, GPU_WORK_QUEUED));
    add_run(fixture, 0, 1, 100);
    add_dev_info(fixture, 0, 1, 4);
    add_run(fixture, 0, 2, 20);
    finish_fixture(fixture, "call(0:2,gpu=20) call(0:1,gpu=100,info[2]=4)", nullptr);
}

TEST(each_graph_replay_is_a_copy_of_the_captured_call)
{
    struct fixture *fixture = create_fixture(IMMEDIATE, nullptr);
    add_call(fixture, build_gemm(0, 1, GPU_WORK_CAPTURED));
    add_replay(fixture, 1, 1, 10);
    add_replay(fixture, 1, 2, 20);
    finish_fixture(fixture,
                   "call(0:1) call(0:1,replay=1,time=1000,host=0,gpu=10) "
                   "call(0:1,replay=2,time=2000,host=0,gpu=20)",
                   nullptr);
}

TEST(repeated_capture_event_delivers_only_its_replays)
{
    struct fixture *fixture = create_fixture(IMMEDIATE, nullptr);
    struct traced_call captured = build_gemm(0, 1, GPU_WORK_CAPTURED);
    call_joiner_add_capture(fixture->joiner, &captured);
    call_joiner_add_capture(fixture->joiner, &captured);
    add_replay(fixture, 1, 1, 10);
    finish_fixture(fixture, "call(0:1,replay=1,time=1000,host=0,gpu=10)", nullptr);
}

TEST(filter_can_accept_a_replay_and_reject_its_capture)
{
    struct fixture *fixture = create_fixture(IMMEDIATE, "*(replay=2)");
    add_call(fixture, build_gemm(0, 1, GPU_WORK_CAPTURED));
    add_replay(fixture, 1, 1, 10);
    add_replay(fixture, 1, 2, 20);
    finish_fixture(fixture, "call(0:1,replay=2,time=2000,host=0,gpu=20)", nullptr);
}

TEST(filter_on_gpu_time_defers_even_in_immediate_mode)
{
    struct fixture *fixture = create_fixture(IMMEDIATE, "*(gpu_ns>15)");
    add_call(fixture, build_gemm(0, 1, GPU_WORK_QUEUED));
    add_call(fixture, build_gemm(0, 2, GPU_WORK_QUEUED));
    add_run(fixture, 0, 2, 20);
    add_run(fixture, 0, 1, 10);
    finish_fixture(fixture, "call(0:2,gpu=20)", nullptr);
}

TEST(equal_call_ids_in_different_processes_are_distinct)
{
    struct fixture *fixture = create_fixture(DEFERRED, nullptr);
    add_run(fixture, 2, 1, 30);
    for (int pid = 0; pid < PROCESS_COUNT; pid++)
        add_call(fixture, build_gemm(pid, 1, GPU_WORK_QUEUED));
    add_run(fixture, 1, 1, 20);
    finish_fixture(fixture, "call(0:1) call(1:1,gpu=20) call(2:1,gpu=30)", nullptr);
}

TEST(duplicate_call_id_receives_no_gpu_run)
{
    struct fixture *fixture = create_fixture(DEFERRED, nullptr);
    add_call(fixture, build_gemm(0, 1, GPU_WORK_QUEUED));
    add_call(fixture, build_gemm(0, 1, GPU_WORK_QUEUED));
    add_run(fixture, 0, 1, 10);
    finish_fixture(fixture, "call(0:1,gpu=10) call(0:1)", nullptr);
}

TEST(full_pending_queue_delivers_oldest_call_and_still_joins_it)
{
    struct fixture *fixture = create_fixture(DEFERRED, nullptr);
    add_call(fixture, build_gemm(0, 1, GPU_WORK_QUEUED));
    uint64_t last_id = overflow_queue(fixture, 2, MAX_PENDING_BYTES, GPU_WORK_NONE);
    assert_int_equal(fixture->call_count, last_id);
    add_run(fixture, 0, 1, 10);
    finish_fixture(fixture, "run(0:1,gpu=10)", nullptr);
}

TEST(late_gpu_run_delivers_a_call_that_the_filter_had_rejected)
{
    struct fixture *fixture = create_fixture(IMMEDIATE, "*(gpu_ns>0)");
    add_call(fixture, build_gemm(0, 1, GPU_WORK_QUEUED));
    overflow_queue(fixture, 2, MAX_PENDING_BYTES, GPU_WORK_NONE);
    assert_int_equal(fixture->call_count, 0);
    add_run(fixture, 0, 1, 10);
    finish_fixture(fixture, "call(0:1,gpu=10)", nullptr);
}

TEST(late_gpu_run_warns_if_the_filter_had_wrongly_accepted_the_call)
{
    struct fixture *fixture = create_fixture(IMMEDIATE, "*(gpu_ns=null)");
    add_call(fixture, build_gemm(0, 1, GPU_WORK_QUEUED));
    overflow_queue(fixture, 2, MAX_PENDING_BYTES, GPU_WORK_NONE);
    add_run(fixture, 0, 1, 10);
    finish_fixture(fixture, "run(0:1,gpu=10)", "--where wrongly selected 1 call,");
}

TEST(full_incomplete_queue_evicts_oldest_call)
{
    struct fixture *fixture = create_fixture(IMMEDIATE, nullptr);
    add_call(fixture, build_potrf(0, 1, GPU_WORK_QUEUED));
    uint64_t last_id = overflow_queue(fixture, 2, MAX_INCOMPLETE_BYTES, GPU_WORK_QUEUED);
    add_run(fixture, 0, 1, 10);
    add_dev_info(fixture, 0, 1, 3);
    add_run(fixture, 0, last_id, 20);
    g_autofree char *expected = g_strdup_printf("run(0:%lu,gpu=20)", last_id);
    finish_fixture(fixture, expected, " 1 non-zero devInfo ");
}

TEST(full_capture_queue_evicts_least_recently_replayed_call)
{
    struct fixture *fixture = create_fixture(IMMEDIATE, nullptr);
    uint64_t last_id = 2;
    add_call(fixture, build_gemm(0, 1, GPU_WORK_CAPTURED));
    add_call(fixture, build_gemm(0, 2, GPU_WORK_CAPTURED));
    for (uint32_t replay_number = 1; replay_number <= 8; replay_number++) {
        last_id = overflow_queue(fixture, last_id + 1, MAX_CAPTURED_BYTES / 8, GPU_WORK_CAPTURED);
        add_replay(fixture, 1, replay_number, 10);
    }
    add_replay(fixture, 2, 1, 20);
    finish_fixture(fixture, "call(0:1,replay=8,time=8000,host=0,gpu=10)", " 1 graph replay ");
}

struct test_event {
    int32_t time;
    enum { ADD_CALL, ADD_RUN, ADD_DEV_INFO } kind;
    int call_index;
};

static int compare_event_times(const void *left, const void *right)
{
    return ((const struct test_event *)left)->time - ((const struct test_event *)right)->time;
}

/*
 * Calls keep their order. A GPU run may arrive anywhere, a devInfo anywhere after its call, and
 * either may be lost. Call i is in process i % PROCESS_COUNT, and all processes use the same ids.
 */
static void check_random_arrival_order(guint32 seed)
{
    enum { CALL_COUNT = 30, CALL_INTERVAL = 10, END_TIME = (CALL_COUNT + 1) * CALL_INTERVAL };
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(GArray) events = g_array_new(FALSE, FALSE, sizeof(struct test_event));
    g_autoptr(GString) expected = g_string_new(nullptr);
    for (int i = 0; i < CALL_COUNT; i++) {
        int32_t call_time = i * CALL_INTERVAL;
        g_array_append_vals(events, &(struct test_event){call_time, ADD_CALL, i}, 1);
        g_string_append_printf(expected, "%scall(%d:%d", i ? " " : "", i % PROCESS_COUNT,
                               1 + i / PROCESS_COUNT);
        if (g_rand_int_range(random, 0, 10) > 0) {
            int32_t time = g_rand_int_range(random, -CALL_INTERVAL, END_TIME);
            g_array_append_vals(events, &(struct test_event){time, ADD_RUN, i}, 1);
            g_string_append_printf(expected, ",gpu=%d", 100 + i);
        }
        if (g_rand_int_range(random, 0, 10) > 0) {
            int32_t time = g_rand_int_range(random, call_time + 1, END_TIME);
            g_array_append_vals(events, &(struct test_event){time, ADD_DEV_INFO, i}, 1);
            g_string_append_printf(expected, ",info[2]=%d", i);
        }
        g_string_append_c(expected, ')');
    }
    g_array_sort(events, compare_event_times);

    struct fixture *fixture = create_fixture(DEFERRED, nullptr);
    for (guint i = 0; i < events->len; i++) {
        const struct test_event *event = &g_array_index(events, struct test_event, i);
        int pid = event->call_index % PROCESS_COUNT;
        uint64_t call_id = 1 + event->call_index / PROCESS_COUNT;
        if (event->kind == ADD_CALL)
            add_call(fixture, build_potrf(pid, call_id, GPU_WORK_QUEUED));
        else if (event->kind == ADD_RUN)
            add_run(fixture, pid, call_id, 100 + event->call_index);
        else
            add_dev_info(fixture, pid, call_id, event->call_index);
    }
    finish_fixture(fixture, expected->str, nullptr);
}

TEST(deferred_output_is_independent_of_arrival_order)
{
    for (guint32 seed = 0; seed < 300; seed++)
        check_random_arrival_order(seed);
}

RUN_TESTS(cmocka_unit_test(immediate_mode_delivers_async_fields_separately),
          cmocka_unit_test(deferred_mode_waits_for_both_fields_and_preserves_call_order),
          cmocka_unit_test(detached_mode_passes_user_data_and_cost),
          cmocka_unit_test(gpu_run_before_its_call_is_joined),
          cmocka_unit_test(early_gpu_run_is_not_joined_to_another_call),
          cmocka_unit_test(kernel_times_are_copied),
          cmocka_unit_test(dev_info_before_its_call_warns_if_non_zero),
          cmocka_unit_test(end_of_trace_delivers_calls_with_missing_fields),
          cmocka_unit_test(flush_delivers_pending_calls_and_drops_stored_calls),
          cmocka_unit_test(nested_failed_and_captured_calls_do_not_wait_for_dev_info),
          cmocka_unit_test(nested_call_and_its_caller_keep_their_own_gpu_times),
          cmocka_unit_test(each_graph_replay_is_a_copy_of_the_captured_call),
          cmocka_unit_test(repeated_capture_event_delivers_only_its_replays),
          cmocka_unit_test(filter_can_accept_a_replay_and_reject_its_capture),
          cmocka_unit_test(filter_on_gpu_time_defers_even_in_immediate_mode),
          cmocka_unit_test(equal_call_ids_in_different_processes_are_distinct),
          cmocka_unit_test(duplicate_call_id_receives_no_gpu_run),
          cmocka_unit_test(full_pending_queue_delivers_oldest_call_and_still_joins_it),
          cmocka_unit_test(late_gpu_run_delivers_a_call_that_the_filter_had_rejected),
          cmocka_unit_test(late_gpu_run_warns_if_the_filter_had_wrongly_accepted_the_call),
          cmocka_unit_test(full_incomplete_queue_evicts_oldest_call),
          cmocka_unit_test(full_capture_queue_evicts_least_recently_replayed_call),
          cmocka_unit_test(deferred_output_is_independent_of_arrival_order))
