/* The findings of `check`. A finding groups the calls that have the same diagnostic at one site. */
#pragma once

#include "tools/read/reader.h"

enum severity { SEVERITY_WARNING, SEVERITY_ERROR };

/* What a rule reports about one call. */
struct diagnostic {
    const char *id; /* a string literal; docs/check.md lists the ids */
    enum severity severity;
    const char *remedy;  /* a string literal */
    uint64_t variant;    /* separates diagnostics with the same id that need different messages */
    bool is_per_process; /* one finding for each process, whatever the function and the site */
    bool is_waste;
    /* If set, the diagnostic is an error only if the trace has every call of this function. */
    const struct api_function *required_function;
};

/* The variable arguments are the remedy, then designated initializers for any other members. */
#define DIAGNOSTIC(id, severity, ...) ((struct diagnostic){(id), (severity), .remedy = __VA_ARGS__})

/* Has no padding, because it is hashed and compared as bytes. */
struct finding_key {
    const char *id;                       /* interned */
    const struct api_function *function;  /* nullptr if the finding covers several functions */
    const char *site;                     /* interned; nullptr if it covers several sites */
    const struct traced_process *process; /* nullptr if it covers all processes */
    uint64_t variant;
    int64_t status;
};

struct finding {
    struct finding_key key;
    uint64_t call_count;
    uint64_t error_count;   /* the calls whose diagnostic has SEVERITY_ERROR */
    uint64_t time_spent_ns; /* for waste: the total time of the calls, or 0 if not measured */
    /* These three describe the first call. */
    struct diagnostic diagnostic;
    GString *message;
    struct traced_call *first_call;
};

struct finding_set;

/* filter must outlive the set. */
struct finding_set *finding_set_new(const struct call_filter *filter);
/*
 * Adds the call to its finding, and returns that; or nullptr if the filter rejects the call. The
 * message is formatted only for a new finding.
 */
[[gnu::format(printf, 4, 5)]]
struct finding *finding_set_add(struct finding_set *findings, const struct traced_call *traced,
                                struct diagnostic diagnostic, const char *format, ...);
/*
 * Returns the findings, which the set owns: errors by time, then warnings by time, then waste by
 * descending time spent.
 */
const GPtrArray *finding_set_finalize(struct finding_set *findings,
                                      const struct read_result *read_result);
void finding_set_free(struct finding_set *findings);

/* Unlike *traced, the copy remains valid after the visitor's callback returns. */
void traced_call_copy(struct traced_call *copy, const struct traced_call *traced);

static inline bool finding_is_error(const struct finding *finding)
{
    return finding->error_count > 0;
}
