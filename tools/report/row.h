/* One row of a report: the sums over all calls that have the same labels. */
#pragma once

#include <jansson.h>

#include "tools/common/histogram.h"
#include "tools/read/reader.h"

/* The values of --by. */
enum group_key {
    GROUP_BY_FUNCTION,
    GROUP_BY_SHAPE,
    GROUP_BY_SITE,
    GROUP_BY_RANGE,
    GROUP_BY_KERNEL,
    GROUP_BY_RANK,
    GROUP_KEY_COUNT
};
#define GROUP_KEY_CHOICES "function|shape|site|range|kernel|rank"
extern const char *const group_key_names[GROUP_KEY_COUNT];

/* A group_keys parameter is a mask of these bits. */
#define GROUP_BIT(key) (1U << (key))
#define ALL_GROUP_KEYS (GROUP_BIT(GROUP_KEY_COUNT) - 1)

enum { MAX_KERNEL_VARIANTS = 4 };

struct report_row {
    /* Interned. nullptr if the calls have no such label, or are not grouped by that key. */
    const char *labels[GROUP_KEY_COUNT];
    bool is_nested;
    const struct api_function *function; /* nullptr unless grouped by function */
    uint64_t call_count;
    uint64_t counted_only_count; /* calls in call_count that have no event */
    uint64_t error_count;
    uint64_t injected_count;
    uint64_t host_timed_count; /* calls summed in host_ns */
    uint64_t host_ns;
    uint64_t gpu_run_count; /* calls and graph replays summed in gpu_ns */
    uint64_t gpu_ns;
    uint64_t upper_bound_count; /* GPU runs that were timed with CUDA events */
    uint64_t graph_replay_count;
    uint64_t untimed_count; /* calls that may have used the GPU but have no GPU time */
    /* Of all executed calls and graph replays. A member is NaN if it is unknown for any of them. */
    struct call_cost cost;
    /* The same, for only those in gpu_run_count. */
    struct call_cost timed_cost;
    struct histogram gpu_times;
    /* Of successful calls. Empty without AGGREGATE_FOR_DIFF. */
    struct histogram host_times;
    /* The first distinct kernel lists that the calls launched. */
    const struct kernel_list *kernel_variants[MAX_KERNEL_VARIANTS];
    /* The rows that rows_group_by() summed into this one. The elements are borrowed. */
    GPtrArray *source_rows;
};

/* A member of cost that is 0 is unknown, and makes that member of sum NaN. */
void row_add_cost(struct call_cost *sum, struct call_cost cost);
/* duration_ns is that of run, or of one of its kernels. */
void row_add_gpu_run(struct report_row *row, uint64_t duration_ns, const struct gpu_run *run,
                     struct call_cost cost);
/* Leaves the labels of sum unchanged. */
void row_add(struct report_row *sum, const struct report_row *row);
void row_clear(struct report_row *row);
void row_free(void *row);

/* Returns a row with no calls, and with those of row's labels that are in group_keys. */
struct report_row row_copy_labels(const struct report_row *row, unsigned group_keys);
/* The GHashFunc and GEqualFunc for rows that are keyed by their labels. */
guint row_hash(const void *row);
gboolean row_equal(const void *left, const void *right);
int row_compare_labels(const struct report_row *left, const struct report_row *right);
/* Returns new rows, one per combination of the labels in group_keys, the costliest first. */
GPtrArray *rows_group_by(const GPtrArray *rows, unsigned group_keys);

/* Returns "kernels", "events" or "mixed", or nullptr if row has no GPU time. */
const char *row_get_gpu_method(const struct report_row *row);
/* These return NaN if the rate is unknown. */
double row_get_tflops(const struct report_row *row);
double row_get_gbps(const struct report_row *row);

/* Appends all of row's labels, as in "cublasSgemm_v2  m=64 n=64". */
void append_row_name(GString *text, const struct report_row *row);
/* Returns a new object with the labels of GROUP_BY_FUNCTION and grouping. */
json_t *row_labels_to_json(const struct report_row *row, enum group_key grouping);
