/* Tests the classification of one fault run. The expected verdicts are from docs/sweep.md. */
#include <signal.h>

#include "tests/tools/sweep/execution_builder.h"
#include "tools/sweep/behavior_analysis.h"

struct classify_options {
    const struct process_spec *baseline; /* by default, the default program */
    const struct process_spec *repeat;
    const char *expected_message;
    bool is_dev_info_fault; /* at potrf_site, instead of a failure status at gemm_site */
};

static struct verdict_result classify_process(const struct process_spec *spec,
                                              struct classify_options options)
{
    struct fault_point point = {.site = options.is_dev_info_fault ? &potrf_site : &gemm_site,
                                .kind = options.is_dev_info_fault ? FAULT_INFO : FAULT_ONCE};
    struct execution *baseline =
        build_execution(options.baseline ? options.baseline : PROCESS(), nullptr);
    struct execution *fault_run = build_execution(spec, point.site);
    struct execution *repeat = build_execution(options.repeat ? options.repeat : spec, point.site);
    g_autoptr(GRegex) regex =
        options.expected_message ? g_regex_new(options.expected_message, 0, 0, nullptr) : nullptr;
    struct verdict_context context = {
        .point = &point, .baseline = baseline, .expected_message = regex};
    struct verdict_result result =
        behavior_classify((struct behavior){.context = &context,
                                            .process = fault_run->processes->pdata[0],
                                            .baseline_process = baseline->processes->pdata[0],
                                            .repeat_process = repeat->processes->pdata[0]});
    execution_free(baseline);
    execution_free(fault_run);
    execution_free(repeat);
    return result;
}

#define CLASSIFY(spec, ...) classify_process(spec, (struct classify_options){__VA_ARGS__})

#define SITES_WITH_RETRY                                                                           \
    {                                                                                              \
        {&gemm_site, 2, 1, false},                                                                 \
        {                                                                                          \
            &potrf_site, 1, 1, false                                                               \
        }                                                                                          \
    }
#define SITES_WITH_CONSUMER                                                                        \
    {                                                                                              \
        {&gemm_site, 1, 0, false},                                                                 \
        {                                                                                          \
            &potrf_site, 1, 1, true                                                                \
        }                                                                                          \
    }
#define SITES_WITHOUT_POTRF                                                                        \
    {                                                                                              \
        {                                                                                          \
            &gemm_site, 1, 0, false                                                                \
        }                                                                                          \
    }
#define SITES_WITH(site, consumes_failed_output)                                                   \
    {                                                                                              \
        {&gemm_site, 1, 0, false}, {site, 1, 1, consumes_failed_output},                           \
        {                                                                                          \
            &potrf_site, 1, 1, false                                                               \
        }                                                                                          \
    }

TEST(failure_status_with_message_is_reported)
{
    struct verdict_result result = CLASSIFY(PROCESS(.exit_status = 3, .output = "giving up\n"));
    ASSERT_VERDICT(result, "reported");
    ASSERT_CONTAINS(result.evidence, "status 3: giving up");
}

TEST(abort_with_message_is_reported)
{
    ASSERT_VERDICT(CLASSIFY(PROCESS(.signal = SIGABRT, .output = "cannot multiply\n")), "reported");
}

TEST(failure_exit_without_new_output_is_inconclusive)
{
    ASSERT_VERDICT(CLASSIFY(PROCESS(.exit_status = 3)), "inconclusive");
    ASSERT_VERDICT(CLASSIFY(PROCESS(.signal = SIGABRT, .output = "")), "inconclusive");
}

TEST(exit_status_of_baseline_process_is_not_failure)
{
    const struct process_spec *process = PROCESS(.exit_status = 3);
    ASSERT_VERDICT(CLASSIFY(process, .baseline = process), "ignored");
}

TEST(reported_requires_message_that_matches_expect)
{
    const struct process_spec *process = PROCESS(.exit_status = 1, .output = "E42\ngiving up\n");
    ASSERT_VERDICT(CLASSIFY(process, .expected_message = "^giving"), "reported");
    ASSERT_VERDICT(CLASSIFY(process, .expected_message = "^other"), "inconclusive");
}

TEST(only_message_with_injected_status_is_conclusive)
{
    /* The fault of cublasSgemm is CUBLAS_STATUS_EXECUTION_FAILED, which is 13. */
    static const struct {
        const char *output;
        bool is_tentative;
    } cases[] = {{"CUBLAS_STATUS_EXECUTION_FAILED", false},
                 {"gemm: status 13", false},
                 {"gemm: status 7", true},
                 {"error: 13.5 is too large", true}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct verdict_result result =
            CLASSIFY(PROCESS(.exit_status = 1, .output = cases[i].output));
        ASSERT_VERDICT(result, "reported");
        assert_int_equal(result.is_tentative, cases[i].is_tentative);
    }
}

TEST(retry_is_recovered)
{
    ASSERT_VERDICT(CLASSIFY(PROCESS(.sites = SITES_WITH_RETRY)), "recovered");
}

TEST(fallback_call_is_recovered)
{
    struct verdict_result result = CLASSIFY(PROCESS(.sites = SITES_WITH(&fallback_site, false)));
    ASSERT_VERDICT(result, "recovered");
    ASSERT_CONTAINS(result.evidence, "cublasSgemv_v2 at fallback_site");
}

TEST(new_getter_call_is_not_fallback)
{
    ASSERT_VERDICT(CLASSIFY(PROCESS(.sites = SITES_WITH(&getter_site, false))), "ignored");
}

TEST(failure_message_with_normal_exit_is_recovered)
{
    ASSERT_VERDICT(CLASSIFY(PROCESS(.output = "using the CPU instead\n" DEFAULT_OUTPUT)),
                   "recovered");
}

TEST(unrelated_new_output_is_inconclusive_unless_it_matches_expect)
{
    const struct process_spec *process = PROCESS(.output = "plan B\n" DEFAULT_OUTPUT);
    ASSERT_VERDICT(CLASSIFY(process), "inconclusive");
    ASSERT_VERDICT(CLASSIFY(process, .expected_message = "plan B"), "recovered");
}

TEST(skipped_calls_with_complete_output_are_recovered)
{
    ASSERT_VERDICT(CLASSIFY(PROCESS(.sites = SITES_WITHOUT_POTRF)), "recovered");
}

TEST(skipped_calls_without_any_output_are_inconclusive)
{
    ASSERT_VERDICT(CLASSIFY(PROCESS(.sites = SITES_WITHOUT_POTRF, .output = ""),
                            .baseline = PROCESS(.output = "")),
                   "inconclusive");
}

TEST(missing_output_is_inconclusive)
{
    ASSERT_VERDICT(CLASSIFY(PROCESS(.output = "solved in 12 ms\n")), "inconclusive");
}

TEST(unchanged_behavior_is_ignored)
{
    ASSERT_VERDICT(CLASSIFY(PROCESS()), "ignored");
}

TEST(numbers_times_addresses_and_paths_are_not_new_output)
{
    const struct process_spec *baseline =
        PROCESS(.output = "Mon 9 ms: wrote /tmp/abc at 0x7f10, sum 1.5\n");
    const struct process_spec *process =
        PROCESS(.output = "Tue 1.2 s: wrote /tmp/xyz-q at 0x55e0, sum nan\n");
    ASSERT_VERDICT(CLASSIFY(process, .baseline = baseline), "ignored");
}

TEST(changed_status_code_is_new_output)
{
    ASSERT_VERDICT(
        CLASSIFY(PROCESS(.output = "status 13\n"), .baseline = PROCESS(.output = "status 0\n")),
        "recovered");
}

TEST(line_of_another_baseline_process_is_not_new_output)
{
    const struct process_spec *baseline = PROCESS(.next = PROCESS(.output = "retry later\n"));
    ASSERT_VERDICT(
        CLASSIFY(PROCESS(.output = "retry later\n" DEFAULT_OUTPUT), .baseline = baseline),
        "ignored");
}

TEST(use_of_failed_output_is_ignored)
{
    struct verdict_result result = CLASSIFY(PROCESS(.sites = SITES_WITH_CONSUMER));
    ASSERT_VERDICT(result, "ignored");
    assert_false(result.is_tentative);
    ASSERT_CONTAINS(result.evidence, "cusolverDnSpotrf at potrf_site");
}

TEST(use_of_failed_output_precedes_reported_and_recovered)
{
    ASSERT_VERDICT(
        CLASSIFY(PROCESS(.sites = SITES_WITH_CONSUMER, .exit_status = 1, .output = "status 13\n")),
        "ignored");
    ASSERT_VERDICT(CLASSIFY(PROCESS(.sites = SITES_WITH_CONSUMER, .output = "status 13\n")),
                   "ignored");
}

TEST(use_of_failed_output_by_error_handler_is_not_ignored)
{
    ASSERT_VERDICT(CLASSIFY(PROCESS(.sites = SITES_WITH(&fallback_site, true))), "recovered");
}

TEST(dev_info_may_be_checked_after_output_is_used)
{
    struct process_spec process = {.sites = {{&potrf_site, 1, 0, false}, {&gemm_site, 1, 1, true}},
                                   .output = "not positive definite\n"};
    ASSERT_VERDICT(CLASSIFY(&process, .is_dev_info_fault = true), "ignored");
    process.exit_status = 1;
    ASSERT_VERDICT(CLASSIFY(&process, .is_dev_info_fault = true), "reported");
}

TEST(crash_signal_is_crashed)
{
    static const int signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP};
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++)
        ASSERT_VERDICT(CLASSIFY(PROCESS(.signal = signals[i])), "crashed");
}

TEST(crash_report_precedes_reported)
{
    ASSERT_VERDICT(
        CLASSIFY(PROCESS(.signal = SIGABRT, .output = "#  SIGSEGV (0xb) at pc=0x7f2a, pid=7\n")),
        "crashed");
    ASSERT_VERDICT(CLASSIFY(PROCESS(.signal = SIGABRT, .output = "free(): invalid pointer\n")),
                   "crashed");
    ASSERT_VERDICT(CLASSIFY(PROCESS(.exit_status = 1, .output = "ERROR: AddressSanitizer: SEGV\n")),
                   "crashed");
}

TEST(crash_report_with_exit_status_0_is_not_crashed)
{
    ASSERT_VERDICT(CLASSIFY(PROCESS(.output = "caught SIGFPE, retrying\n" DEFAULT_OUTPUT)),
                   "recovered");
}

TEST(timeout_is_hung)
{
    ASSERT_VERDICT(CLASSIFY(PROCESS(.timed_out = true, .output = "status 13, retrying\n")), "hung");
}

TEST(crash_report_precedes_hung)
{
    ASSERT_VERDICT(CLASSIFY(PROCESS(.timed_out = true, .output = "Segmentation fault\n")),
                   "crashed");
}

TEST(crashed_and_hung_precede_use_of_failed_output)
{
    ASSERT_VERDICT(CLASSIFY(PROCESS(.sites = SITES_WITH_CONSUMER, .signal = SIGSEGV)), "crashed");
    ASSERT_VERDICT(CLASSIFY(PROCESS(.sites = SITES_WITH_CONSUMER, .timed_out = true)), "hung");
}

TEST(kill_or_exec_is_inconclusive)
{
    ASSERT_VERDICT(CLASSIFY(PROCESS(.signal = SIGKILL, .output = "status 13\n")), "inconclusive");
    ASSERT_VERDICT(CLASSIFY(PROCESS(.exit_status = -1)), "inconclusive");
}

TEST(line_that_differs_in_each_run_is_not_evidence)
{
    const struct process_spec *baseline = PROCESS(.output = "cublas job AA\n");
    const struct process_spec *process = PROCESS(.output = "cublas job BB\n");
    ASSERT_VERDICT(CLASSIFY(process, .baseline = baseline), "recovered");
    ASSERT_VERDICT(
        CLASSIFY(process, .baseline = baseline, .repeat = PROCESS(.output = "cublas job CC\n")),
        "ignored");
}

TEST(varying_line_that_replaces_no_baseline_line_is_evidence)
{
    ASSERT_VERDICT(CLASSIFY(PROCESS(.output = "skipping task BB\n" DEFAULT_OUTPUT),
                            .repeat = PROCESS(.output = "skipping task CC\n" DEFAULT_OUTPUT)),
                   "recovered");
}

TEST(calls_that_differ_in_repeat_are_not_evidence)
{
    const struct process_spec *processes[] = {PROCESS(.sites = SITES_WITH_RETRY),
                                              PROCESS(.sites = SITES_WITH(&fallback_site, false)),
                                              PROCESS(.sites = SITES_WITHOUT_POTRF)};
    for (size_t i = 0; i < G_N_ELEMENTS(processes); i++)
        ASSERT_VERDICT(CLASSIFY(processes[i], .repeat = PROCESS()), "ignored");
}

RUN_TESTS(cmocka_unit_test(failure_status_with_message_is_reported),
          cmocka_unit_test(abort_with_message_is_reported),
          cmocka_unit_test(failure_exit_without_new_output_is_inconclusive),
          cmocka_unit_test(exit_status_of_baseline_process_is_not_failure),
          cmocka_unit_test(reported_requires_message_that_matches_expect),
          cmocka_unit_test(only_message_with_injected_status_is_conclusive),
          cmocka_unit_test(retry_is_recovered), cmocka_unit_test(fallback_call_is_recovered),
          cmocka_unit_test(new_getter_call_is_not_fallback),
          cmocka_unit_test(failure_message_with_normal_exit_is_recovered),
          cmocka_unit_test(unrelated_new_output_is_inconclusive_unless_it_matches_expect),
          cmocka_unit_test(skipped_calls_with_complete_output_are_recovered),
          cmocka_unit_test(skipped_calls_without_any_output_are_inconclusive),
          cmocka_unit_test(missing_output_is_inconclusive),
          cmocka_unit_test(unchanged_behavior_is_ignored),
          cmocka_unit_test(numbers_times_addresses_and_paths_are_not_new_output),
          cmocka_unit_test(changed_status_code_is_new_output),
          cmocka_unit_test(line_of_another_baseline_process_is_not_new_output),
          cmocka_unit_test(use_of_failed_output_is_ignored),
          cmocka_unit_test(use_of_failed_output_precedes_reported_and_recovered),
          cmocka_unit_test(use_of_failed_output_by_error_handler_is_not_ignored),
          cmocka_unit_test(dev_info_may_be_checked_after_output_is_used),
          cmocka_unit_test(crash_signal_is_crashed),
          cmocka_unit_test(crash_report_precedes_reported),
          cmocka_unit_test(crash_report_with_exit_status_0_is_not_crashed),
          cmocka_unit_test(timeout_is_hung), cmocka_unit_test(crash_report_precedes_hung),
          cmocka_unit_test(crashed_and_hung_precede_use_of_failed_output),
          cmocka_unit_test(kill_or_exec_is_inconclusive),
          cmocka_unit_test(line_that_differs_in_each_run_is_not_evidence),
          cmocka_unit_test(varying_line_that_replaces_no_baseline_line_is_evidence),
          cmocka_unit_test(calls_that_differ_in_repeat_are_not_evidence))
