/* Prints which fault rules fired, and where. */
#include "tools/launch/fault_summary.h"

#include "tools/common/message.h"
#include "tools/elf/symbolizer.h"

static void append_fault(GString *text, const struct rule_fired_message *fault)
{
    const struct api_function *function = &api_functions[fault->function_id];
    const char *status = api_get_label(api_get_status_enum(function), fault->status);
    g_autofree char *site = symbolizer_format_address(fault->module_path, "", fault->module_offset);
    g_string_append(text, function->name);
    if (fault->status != 0 && status)
        g_string_append_printf(text, " = %s", status);
    else if (fault->status != 0)
        g_string_append_printf(text, " = %d", fault->status);
    g_string_append_printf(text, " at %s, pid %d", site, fault->pid);
}

/* Describes the rule's first fault in each of the first few processes. */
static char *describe_first_faults(const struct message_log *log, size_t rule_index)
{
    enum { MAX_SHOWN_PROCESSES = 3 };
    GString *text = g_string_new(nullptr);
    unsigned process_count = 0;
    for (guint i = 0; i < log->messages->len; i++) {
        const struct message *message = log->messages->pdata[i];
        const struct rule_fired_message *fault = message->payload;
        if (message->type != MESSAGE_RULE_FIRED || fault->rule_index != rule_index ||
            fault->function_id >= API_FUNCTION_COUNT || process_count++ >= MAX_SHOWN_PROCESSES)
            continue;
        g_string_append(text, text->len ? "; " : "");
        append_fault(text, fault);
    }
    if (process_count > MAX_SHOWN_PROCESSES)
        g_string_append_printf(text, "; and in %u more processes",
                               process_count - MAX_SHOWN_PROCESSES);
    if (process_count == 0)
        g_string_assign(text, "at an unknown call site");
    return g_string_free(text, FALSE);
}

static bool has_rule_matched(const struct message_log *log, size_t rule_index)
{
    for (guint i = 0; i < log->messages->len; i++) {
        const struct message *message = log->messages->pdata[i];
        if (message->type == MESSAGE_RULE_MATCHED &&
            *(const uint32_t *)message->payload == rule_index)
            return true;
    }
    return false;
}

/* Counts the calls of the rule's functions. Exact only if no call was recorded. */
static uint64_t count_candidate_calls(const struct fault_rule *rule,
                                      const struct event_totals *totals)
{
    uint64_t call_count = 0;
    for (unsigned id = 0; id < API_FUNCTION_COUNT; id++)
        if (function_set_contains(&rule->selector.may_match, id))
            call_count += totals->unrecorded_counts[id];
    return call_count;
}

static bool is_for_absent_rank(const struct fault_rule *rule, const struct rank_set *ranks)
{
    int32_t own_rank = rank_read().index;
    if (ranks->ranks)
        return rule->rank >= 0 && !rank_set_contains(ranks, rule->rank);
    return rule->rank >= 0 && own_rank >= 0 && rule->rank != own_rank;
}

/*
 * Returns whether the rank may exist under another blastrace command, which then checks the rule.
 */
static bool check_absent_rank(const struct fault_rule *rule, int32_t world_size,
                              bool is_part_of_job)
{
    if (world_size > 0 && rule->rank >= world_size)
        return log_error("rule '%s' never fired: the job's last rank is %d.", rule->text,
                         world_size - 1);
    return world_size == 0 || rank_read().world_size > 0 || is_part_of_job ||
           log_error("rule '%s' was not seen to fire: rank %d did not run on this machine. %s",
                     rule->text, rule->rank, REMOTE_RANKS_HINT);
}

static void print_why_never_fired(const struct fault_rule *rule, const struct event_totals *totals,
                                  bool has_matched)
{
    uint64_t candidate_count = count_candidate_calls(rule, totals);
    g_autofree char *candidates = format_count(candidate_count, "matching call");
    bool matches_by_name_only = rule->rank < 0 && !rule->site &&
                                rule->selector.pattern_count == 0 && !rule->dev_info &&
                                !rule->poison;
    if (totals->call_count == 0 && (matches_by_name_only || candidate_count == 0))
        log_message("rule '%s' never fired: the command made %s.", rule->text, candidates);
    else if (has_matched)
        log_message("rule '%s' never fired: some calls matched it, but %s selected none of them.",
                    rule->text, rule->probability < 1 ? "prob=" : "when=");
    else
        log_message(
            "rule '%s' never fired: no call matched it. `blastrace record` and then `blastrace "
            "log` show each call's arguments, site and rank.",
            rule->text);
}

static void print_fired_rule(const struct run_directory *run, size_t rule_index)
{
    const char *rule_text = run->options->rules.items[rule_index].text;
    uint64_t fire_count = run->control->rule_fire_counts[rule_index];
    g_autofree char *faults = describe_first_faults(&run->log, rule_index);
    g_autofree char *times = format_count(fire_count, "time");
    if (fire_count == 1)
        log_message("rule '%s' fired once: %s.", rule_text, faults);
    else
        log_message("rule '%s' fired %s, first: %s.", rule_text, times, faults);
}

bool fault_summary_print(const struct run_directory *run, bool is_part_of_job)
{
    if (!run_directory_is_intact(run))
        return log_error(
            "the run directory %s was removed during the run, so the results are unknown.",
            run->path);

    struct rank_set ranks = run_directory_get_ranks(run);
    bool is_success = true;
    for (size_t i = 0; i < run->options->rules.count; i++) {
        const struct fault_rule *rule = &run->options->rules.items[i];
        bool has_matched = has_rule_matched(&run->log, i);
        if (run->control->rule_fire_counts[i] > 0) {
            print_fired_rule(run, i);
        } else if (!has_matched && is_for_absent_rank(rule, &ranks)) {
            is_success &= check_absent_rank(rule, ranks.world_size, is_part_of_job);
        } else {
            print_why_never_fired(rule, &run->states.totals, has_matched);
            is_success = false;
        }
    }
    rank_set_clear(&ranks);
    return is_success;
}
