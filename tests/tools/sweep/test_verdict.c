/*
 * Tests the verdict of a fault point, given the results of its fault, control and repeat runs. The
 * expected verdicts are from docs/sweep.md.
 */
#include <signal.h>

#include "tests/tools/sweep/execution_builder.h"
#include "tools/sweep/evaluator.h"
#include "tools/sweep/output.h"

enum { MAX_SCRIPTED_RUNS = 8 };

/* Each array has the results of successive runs. Its last element repeats. */
struct scenario {
    const struct call_site *site;        /* by default, gemm_site */
    enum fault_kind kind;                /* by default, FAULT_ONCE */
    const struct process_spec *baseline; /* by default, the default program */
    const struct process_spec *fault_runs[MAX_SCRIPTED_RUNS];
    const struct process_spec *control_runs[MAX_SCRIPTED_RUNS];
    const struct process_spec *persistent_runs[MAX_SCRIPTED_RUNS];
    bool has_persistent_point;
};

struct scenario_result {
    struct fault_point point;
    struct fault_point persistent_point;
    unsigned fault_run_count;
    unsigned control_run_count;
    unsigned persistent_run_count;
};

struct scripted_runner {
    const struct scenario *scenario;
    struct scenario_result result;
};

static const struct process_spec *take_next_run(const struct process_spec *const runs[],
                                                unsigned *run_count)
{
    assert_non_null(runs[0]); /* the scenario does not expect this kind of run */
    unsigned index = MIN(*run_count, MAX_SCRIPTED_RUNS - 1);
    while (index > 0 && !runs[index])
        index--;
    ++*run_count;
    return runs[index];
}

static struct execution *run_scripted_command(void *data, const char *rules, bool is_control)
{
    struct scripted_runner *runner = data;
    const struct scenario *scenario = runner->scenario;
    struct scenario_result *result = &runner->result;
    bool is_persistent = strstr(rules, "+:error=");
    const struct process_spec *spec =
        is_control      ? take_next_run(scenario->control_runs, &result->control_run_count)
        : is_persistent ? take_next_run(scenario->persistent_runs, &result->persistent_run_count)
                        : take_next_run(scenario->fault_runs, &result->fault_run_count);
    return build_execution(spec, result->point.site);
}

static struct scenario_result evaluate_scenario(const struct scenario *scenario)
{
    const struct call_site *site = scenario->site ? scenario->site : &gemm_site;
    struct scripted_runner runner = {
        scenario,
        {.point = {.site = site, .kind = scenario->kind},
         .persistent_point = {.site = site, .kind = FAULT_PERSISTENT}}};
    struct scenario_result *result = &runner.result;
    fault_point_add_rule(&result->point, site, 1);
    fault_point_add_rule(&result->persistent_point, site, 1);
    struct execution *baseline =
        build_execution(scenario->baseline ? scenario->baseline : PROCESS(), nullptr);
    struct point_evaluator evaluator = {baseline, nullptr, run_scripted_command, &runner};
    evaluator_run_point(&evaluator, &result->point,
                        scenario->has_persistent_point ? &result->persistent_point : nullptr);
    execution_free(baseline);
    assert_int_equal(result->point.run_count + result->persistent_point.run_count,
                     result->fault_run_count + result->control_run_count +
                         result->persistent_run_count);
    return *result;
}

#define EVALUATE(...) evaluate_scenario(&(struct scenario){__VA_ARGS__})

#define REPORTS_STATUS .exit_status = 1, .output = "gemm: status 13\n"
#define REJECTS_RESULT .exit_status = 2, .output = "FAILED: the result is wrong\n"
#define CALLS_GEMM(count)                                                                          \
    .sites = {{&gemm_site, count, (count) - 1, false}, {&potrf_site, 1, 1, false}}

TEST(point_without_faulted_process_is_unreached)
{
    ASSERT_VERDICT(EVALUATE(.fault_runs = {PROCESS(.misses_fault = true, .signal = SIGSEGV)}).point,
                   "unreached");
}

TEST(unsupported_precedes_every_other_verdict)
{
    struct fault_point point =
        EVALUATE(.fault_runs = {PROCESS(.unsupported_feature = "cublasXtCreate",
                                        .signal = SIGSEGV)})
            .point;
    ASSERT_VERDICT(point, "unsupported");
    ASSERT_CONTAINS(point.evidence, "cublasXtCreate");
}

TEST(most_severe_process_determines_verdict)
{
    const struct {
        const char *verdict;
        struct process_spec process;
    } ascending[] = {
        {"reported", {REPORTS_STATUS}},
        {"recovered", {.output = "status 13, using the CPU\n"}},
        {"inconclusive", {.signal = SIGKILL}},
        {"ignored", {.sites = {{&gemm_site, 1, 0, false}, {&potrf_site, 1, 1, true}}}},
        {"hung", {.timed_out = true}},
        {"crashed", {.signal = SIGSEGV}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(ascending); i++) {
        for (size_t j = 0; j < G_N_ELEMENTS(ascending); j++) {
            struct process_spec first = ascending[i].process;
            first.next = &ascending[j].process;
            ASSERT_VERDICT(EVALUATE(.fault_runs = {&first}).point, ascending[MAX(i, j)].verdict);
        }
    }
}

TEST(worker_is_ignored_although_its_parent_reports)
{
    const struct process_spec *run =
        PROCESS(.command = "./parent", .misses_fault = true, REPORTS_STATUS,
                .sites = {{&create_site, 1, 0, false}}, .next = PROCESS());
    ASSERT_VERDICT(EVALUATE(.fault_runs = {run}, .control_runs = {PROCESS()}).point, "ignored");
}

TEST(process_is_compared_with_baseline_process_of_same_command)
{
    const struct process_spec *long_job = PROCESS(.command = "./solver long", CALLS_GEMM(5));
    struct scenario scenario = {.baseline = PROCESS(.command = "./solver short", .next = long_job),
                                .fault_runs = {long_job},
                                .control_runs = {long_job}};
    ASSERT_VERDICT(evaluate_scenario(&scenario).point, "ignored");
    /* Without an equal command line, the first process is used, so four calls count as retries. */
    scenario.fault_runs[0] = PROCESS(.command = "./solver other", CALLS_GEMM(5));
    scenario.control_runs[0] = PROCESS(.command = "./solver other");
    ASSERT_VERDICT(evaluate_scenario(&scenario).point, "recovered");
    scenario.fault_runs[0] = long_job;
    ASSERT_VERDICT(evaluate_scenario(&scenario).point, "ignored");
}

TEST(site_that_baseline_did_not_reach_is_inconclusive)
{
    ASSERT_VERDICT(EVALUATE(.baseline = PROCESS(.sites = {{&potrf_site, 1, 0, false}}),
                            .fault_runs = {PROCESS()})
                       .point,
                   "inconclusive");
}

TEST(message_with_injected_status_needs_no_rerun)
{
    struct fault_point point = EVALUATE(.fault_runs = {PROCESS(REPORTS_STATUS)}).point;
    ASSERT_VERDICT(point, "reported");
    assert_int_equal(point.run_count, 1);
}

TEST(failure_exit_absent_from_control_run_is_reported)
{
    ASSERT_VERDICT(EVALUATE(.fault_runs = {PROCESS(.exit_status = 1, .output = "giving up\n")},
                            .control_runs = {PROCESS()})
                       .point,
                   "reported");
}

TEST(same_failure_exit_in_control_run_is_ignored)
{
    ASSERT_VERDICT(
        EVALUATE(.fault_runs = {PROCESS(REJECTS_RESULT)}, .control_runs = {PROCESS(REJECTS_RESULT)})
            .point,
        "ignored");
}

TEST(different_message_in_control_run_is_reported)
{
    ASSERT_VERDICT(EVALUATE(.fault_runs = {PROCESS(.exit_status = 2, .output = "giving up\n")},
                            .control_runs = {PROCESS(REJECTS_RESULT)})
                       .point,
                   "reported");
}

TEST(same_extra_calls_in_control_run_are_ignored)
{
    ASSERT_VERDICT(
        EVALUATE(.fault_runs = {PROCESS(CALLS_GEMM(2))}, .control_runs = {PROCESS(CALLS_GEMM(2))})
            .point,
        "ignored");
}

TEST(normal_exit_absent_from_control_run_is_recovered)
{
    ASSERT_VERDICT(
        EVALUATE(.fault_runs = {PROCESS()}, .control_runs = {PROCESS(REJECTS_RESULT)}).point,
        "recovered");
}

#define PRINTS_RESIDUAL(value) .output = "solved in 12 ms\nresidual " #value "\n"

TEST(baseline_result_absent_from_control_run_is_recovered)
{
    struct fault_point point =
        EVALUATE(.fault_runs = {PROCESS()}, .control_runs = {PROCESS(PRINTS_RESIDUAL(99))}).point;
    ASSERT_VERDICT(point, "recovered");
    ASSERT_CONTAINS(point.evidence, "residual 0.5");
}

TEST(wrong_result_in_fault_run_is_ignored)
{
    ASSERT_VERDICT(EVALUATE(.fault_runs = {PROCESS(PRINTS_RESIDUAL(99))},
                            .control_runs = {PROCESS(PRINTS_RESIDUAL(99))})
                       .point,
                   "ignored");
}

TEST(result_that_differs_between_repeats_is_not_evidence)
{
    ASSERT_VERDICT(EVALUATE(.fault_runs = {PROCESS(), PROCESS(PRINTS_RESIDUAL(7))},
                            .control_runs = {PROCESS(PRINTS_RESIDUAL(99))})
                       .point,
                   "ignored");
    ASSERT_VERDICT(
        EVALUATE(.fault_runs = {PROCESS()},
                 .control_runs = {PROCESS(PRINTS_RESIDUAL(99)), PROCESS(PRINTS_RESIDUAL(7))})
            .point,
        "ignored");
}

TEST(time_is_not_result)
{
    ASSERT_VERDICT(EVALUATE(.fault_runs = {PROCESS()},
                            .control_runs = {PROCESS(.output = "solved in 3 ms\nresidual 0.5\n")})
                       .point,
                   "ignored");
}

TEST(fault_that_leaves_no_wrong_output_has_no_control_run)
{
    const struct process_spec *creator = PROCESS(.sites = {{&create_site, 1, 0, false}});
    struct fault_point point =
        EVALUATE(.site = &create_site, .baseline = creator, .fault_runs = {creator}).point;
    ASSERT_VERDICT(point, "ignored");
    assert_int_equal(point.run_count, 1);

    point =
        EVALUATE(.site = &potrf_site, .kind = FAULT_INFO, .fault_runs = {PROCESS(REJECTS_RESULT)})
            .point;
    ASSERT_VERDICT(point, "reported");
    assert_int_equal(point.run_count, 1);
}

TEST(retry_is_confirmed_by_five_repeats)
{
    struct scenario_result result =
        EVALUATE(.fault_runs = {PROCESS(CALLS_GEMM(2))}, .control_runs = {PROCESS()});
    ASSERT_VERDICT(result.point, "recovered");
    assert_int_equal(result.fault_run_count, 1 + 5);
    assert_int_equal(result.control_run_count, 1);
}

TEST(call_count_that_differs_in_any_repeat_is_not_evidence)
{
    for (unsigned differing_repeat = 1; differing_repeat <= 5; differing_repeat++) {
        const struct process_spec *two_calls = PROCESS(CALLS_GEMM(2));
        struct scenario scenario = {.control_runs = {PROCESS()}};
        for (unsigned i = 0; i < differing_repeat; i++)
            scenario.fault_runs[i] = two_calls;
        scenario.fault_runs[differing_repeat] = PROCESS(CALLS_GEMM(3));
        struct scenario_result result = evaluate_scenario(&scenario);
        ASSERT_VERDICT(result.point, "ignored");
        assert_int_equal(result.fault_run_count, 1 + differing_repeat);
    }
}

TEST(output_that_differs_in_repeat_is_not_evidence)
{
    ASSERT_VERDICT(EVALUATE(.baseline = PROCESS(.output = "cublas job AA\n"),
                            .fault_runs = {PROCESS(.output = "cublas job BB\n"),
                                           PROCESS(.output = "cublas job CC\n")},
                            .control_runs = {PROCESS(.output = "cublas job DD\n")})
                       .point,
                   "ignored");
}

TEST(rerun_that_misses_fault_does_not_change_verdict)
{
    const struct process_spec *unfaulted = PROCESS(.misses_fault = true, CALLS_GEMM(3));
    ASSERT_VERDICT(
        EVALUATE(.fault_runs = {PROCESS(CALLS_GEMM(2)), unfaulted}, .control_runs = {unfaulted})
            .point,
        "recovered");
}

TEST(persistent_point_copies_verdict_if_there_is_no_retry)
{
    struct fault_point point =
        EVALUATE(.fault_runs = {PROCESS(REPORTS_STATUS)}, .has_persistent_point = true)
            .persistent_point;
    ASSERT_VERDICT(point, "reported");
    ASSERT_CONTAINS(point.evidence, "gemm: status 13");
    assert_int_equal(point.run_count, 0);
}

TEST(persistent_point_runs_after_retry)
{
    struct scenario_result result =
        EVALUATE(.fault_runs = {PROCESS(CALLS_GEMM(2))}, .control_runs = {PROCESS()},
                 .has_persistent_point = true, .persistent_runs = {PROCESS(.timed_out = true)});
    ASSERT_VERDICT(result.point, "recovered");
    ASSERT_VERDICT(result.persistent_point, "hung");
}

TEST(persistent_point_also_fails_fallback)
{
    const struct process_spec *with_fallback = PROCESS(.sites = {{&gemm_site, 1, 0, false},
                                                                 {&fallback_site, 1, 1, false},
                                                                 {&getter_site, 1, 1, false},
                                                                 {&potrf_site, 1, 1, false}});
    struct fault_point point =
        EVALUATE(.fault_runs = {with_fallback}, .control_runs = {PROCESS()},
                 .has_persistent_point = true, .persistent_runs = {PROCESS(REPORTS_STATUS)})
            .persistent_point;
    ASSERT_VERDICT(point, "reported");
    assert_string_equal(point.rules,
                        "cublasSgemm_v2:site=\"solver+0x10\":when=1+:error=EXECUTION_FAILED;"
                        "cublasSgemv_v2:site=\"solver+0x30\":when=1+:error=EXECUTION_FAILED");
}

TEST(varying_call_count_is_inconclusive_unless_persistent_fault_is_ignored)
{
    struct scenario scenario = {.fault_runs = {PROCESS(CALLS_GEMM(2)), PROCESS(CALLS_GEMM(3))},
                                .control_runs = {PROCESS()},
                                .has_persistent_point = true,
                                .persistent_runs = {PROCESS(REPORTS_STATUS)}};
    ASSERT_VERDICT(evaluate_scenario(&scenario).point, "inconclusive");
    scenario.persistent_runs[0] = PROCESS();
    ASSERT_VERDICT(evaluate_scenario(&scenario).point, "ignored");
}

TEST(evidence_is_valid_utf8_without_control_characters)
{
    for (int padding = 0; padding < 2; padding++) {
        g_autoptr(GString) output =
            g_string_new(padding ? "status 13 \033[1mx" : "status 13 \033[1m");
        while (output->len < 900)
            g_string_append(output, "é");
        struct fault_point point =
            EVALUATE(.fault_runs = {PROCESS(.exit_status = 1, .output = output->str)}).point;
        ASSERT_CONTAINS(point.evidence, "éé");
        assert_true(g_utf8_validate(point.evidence, -1, nullptr));
        assert_null(strchr(point.evidence, '\033'));
    }
}

TEST(point_fails_sweep_unless_accepted_or_ignored_cleanup)
{
    const struct sweep_results results = {.failing_verdict_mask =
                                              1U << VERDICT_IGNORED | 1U << VERDICT_CRASHED};
    static const struct {
        struct fault_point point;
        bool is_failure;
    } cases[] = {
        {{.site = &gemm_site, .verdict = VERDICT_IGNORED}, true},
        {{.site = &gemm_site, .verdict = VERDICT_IGNORED, .is_accepted = true}, false},
        {{.site = &gemm_site, .verdict = VERDICT_HUNG}, false},
        {{.site = &destroy_site, .verdict = VERDICT_IGNORED}, false},
        {{.site = &destroy_site, .verdict = VERDICT_CRASHED}, true},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_int_equal(sweep_results_is_failure(&results, &cases[i].point), cases[i].is_failure);
}

RUN_TESTS(cmocka_unit_test(point_without_faulted_process_is_unreached),
          cmocka_unit_test(unsupported_precedes_every_other_verdict),
          cmocka_unit_test(most_severe_process_determines_verdict),
          cmocka_unit_test(worker_is_ignored_although_its_parent_reports),
          cmocka_unit_test(process_is_compared_with_baseline_process_of_same_command),
          cmocka_unit_test(site_that_baseline_did_not_reach_is_inconclusive),
          cmocka_unit_test(message_with_injected_status_needs_no_rerun),
          cmocka_unit_test(failure_exit_absent_from_control_run_is_reported),
          cmocka_unit_test(same_failure_exit_in_control_run_is_ignored),
          cmocka_unit_test(different_message_in_control_run_is_reported),
          cmocka_unit_test(same_extra_calls_in_control_run_are_ignored),
          cmocka_unit_test(normal_exit_absent_from_control_run_is_recovered),
          cmocka_unit_test(baseline_result_absent_from_control_run_is_recovered),
          cmocka_unit_test(wrong_result_in_fault_run_is_ignored),
          cmocka_unit_test(result_that_differs_between_repeats_is_not_evidence),
          cmocka_unit_test(time_is_not_result),
          cmocka_unit_test(fault_that_leaves_no_wrong_output_has_no_control_run),
          cmocka_unit_test(retry_is_confirmed_by_five_repeats),
          cmocka_unit_test(call_count_that_differs_in_any_repeat_is_not_evidence),
          cmocka_unit_test(output_that_differs_in_repeat_is_not_evidence),
          cmocka_unit_test(rerun_that_misses_fault_does_not_change_verdict),
          cmocka_unit_test(persistent_point_copies_verdict_if_there_is_no_retry),
          cmocka_unit_test(persistent_point_runs_after_retry),
          cmocka_unit_test(persistent_point_also_fails_fallback),
          cmocka_unit_test(varying_call_count_is_inconclusive_unless_persistent_fault_is_ignored),
          cmocka_unit_test(evidence_is_valid_utf8_without_control_characters),
          cmocka_unit_test(point_fails_sweep_unless_accepted_or_ignored_cleanup))
