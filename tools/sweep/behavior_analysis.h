/* Classifies how one process handled an injected fault, by comparing it with the baseline run. */
#pragma once

#include "tools/sweep/fault_points.h"

enum { MAX_FAULT_REPEATS = 5 };

/*
 * The additional runs that can confirm a verdict. In a control run the call is skipped but returns
 * success. A repeat shows which differences between runs are nondeterministic.
 */
enum rerun_kind {
    RERUN_CONTROL,
    RERUN_CONTROL_REPEAT,
    RERUN_FAULT_REPEAT, /* the first of MAX_FAULT_REPEATS */
    RERUN_COUNT = RERUN_FAULT_REPEAT + MAX_FAULT_REPEATS
};

struct verdict_context {
    const struct fault_point *point;
    const struct execution *baseline;
    const GRegex *expected_message; /* --expect, or nullptr */
    /* Runs the command on the first request for each kind, and then returns the same result. */
    const struct execution *(*get_rerun)(void *rerun_data, enum rerun_kind kind);
    void *rerun_data;
};

struct verdict_result {
    enum verdict verdict;
    /* Wrong output values or nondeterminism, and not the status, may explain the behavior. */
    bool is_tentative;
    bool may_hide_retry; /* the call count at the fault site is nondeterministic */
    char evidence[sizeof((struct fault_point *)0)->evidence];
};

/* A process that received the fault, and the corresponding processes of other runs. */
struct behavior {
    const struct verdict_context *context;
    const struct process_result *process;
    /* nullptr if no process of the baseline run reached the fault site. */
    const struct process_result *baseline_process;
    /* From a repeat of the fault run. Equal to `process` while there is no repeat. */
    const struct process_result *repeat_process;
    /* The text of the lines that no baseline process printed. Set by behavior_classify(). */
    GPtrArray *new_lines;
};

G_GNUC_PRINTF(3, 4)
struct verdict_result verdict_result_format(enum verdict verdict, bool is_tentative,
                                            const char *evidence_format, ...);
/* Uses only the processes in `behavior`, and requests no rerun. */
struct verdict_result behavior_classify(struct behavior behavior);
/* True if the process aborted, or exited with a nonzero status that differs from the baseline's. */
bool behavior_has_failure_exit(const struct behavior *behavior);
/* True if process and repeat_process made the same number of calls at `site`. */
bool behavior_has_deterministic_call_count(const struct behavior *behavior,
                                           const struct call_site *site);
/*
 * Returns the number of output lines that repeat_process did not print. Returns 0 if that exceeds
 * the number of baseline lines that are missing: only a line that replaces one of those counts.
 */
guint behavior_count_nondeterministic_lines(const struct behavior *behavior);
