/* Prints the summary at the end of `record`. */
#include "tools/record/summary.h"

#include "tools/format/warnings.h"
#include "tools/record/recorded_interval.h"

/* A recording interval on a server may contain graph replays and no direct calls. */
static char *describe_calls(uint64_t call_count, uint64_t graph_replay_count)
{
    g_autofree char *calls = format_count(call_count, "call");
    g_autofree char *replays = format_count(graph_replay_count, "graph replay");
    return graph_replay_count ? g_strdup_printf("%s and %s", calls, replays) : g_strdup(calls);
}

static void print_call_counts(const struct trace_output *output, bool has_warnings,
                              const struct read_result *result)
{
    const struct process_states *states = &output->run->states;
    uint64_t graph_replay_count = states->totals.graph_replay_count;
    uint64_t unrecorded_count = process_states_count_unrecorded_calls(states);
    g_autofree char *all_calls = describe_calls(states->totals.call_count, graph_replay_count);
    g_autofree char *calls_in_trace =
        result ? describe_calls(result->call_count, graph_replay_count) : g_strdup(all_calls);
    g_autofree char *unrecorded = format_thousands(unrecorded_count);
    if (output->relay.url)
        log_message("%s %s to %s. In the relay's output directory, the trace is */%s.",
                    has_warnings ? "tried to stream" : "streamed", calls_in_trace,
                    output->relay.address, output->relay.job_directory);
    else if (output->run->control->retention.evicted_until_ns)
        log_message("recorded %s, and kept the last of them in %s.", all_calls,
                    output->display_path);
    else if (unrecorded_count > 0)
        log_message("recorded %s in %s, and counted %s more.", calls_in_trace, output->display_path,
                    unrecorded);
    else
        log_message("recorded %s in %s.", calls_in_trace, output->display_path);
}

static void print_missing_ranks(const struct run_directory *run)
{
    struct rank_set ranks = run_directory_get_ranks(run);
    g_autofree char *missing = rank_set_format_missing(&ranks);
    if (missing)
        log_message("Nothing was recorded of %s of %d. " REMOTE_RANKS_HINT, missing,
                    ranks.world_size);
    rank_set_clear(&ranks);
}

void summary_print(const struct trace_output *output, bool is_part_of_job,
                   const GPtrArray *warnings, const struct read_result *result)
{
    print_call_counts(output, warnings->len > 0, result);
    g_autofree char *interval = recorded_interval_describe_run(output->run->control).description;
    if (interval)
        log_message("%s", interval);
    warnings_log(result ? result->warnings : warnings);
    if (!is_part_of_job)
        print_missing_ranks(output->run);
    if (result) {
        g_autoptr(GPtrArray) numerics = g_ptr_array_new_with_free_func(g_free);
        non_finite_add_messages(numerics, result->non_finite, result->processes);
        warnings_log(numerics);
    }
}
