/* A histogram of durations, accurate to 1%, whose size does not grow with the sample count. */
#pragma once

#include <stdint.h>

struct histogram {
    struct histogram_bucket *buckets; /* the non-empty ones, in ascending order */
    uint32_t bucket_count;
    uint32_t capacity;
    uint64_t sample_count;
};

void histogram_add(struct histogram *histogram, uint64_t duration_ns);
void histogram_merge(struct histogram *destination, const struct histogram *source);
void histogram_clear(struct histogram *histogram);
/* Uses the nearest-rank method. histogram must not be empty. */
uint64_t histogram_get_percentile(const struct histogram *histogram, unsigned percent);

struct histogram_moments {
    double mean;
    double sum_squared_deviations; /* from the mean */
};

/* Covers only the sample_count shortest durations. */
struct histogram_moments histogram_get_moments(const struct histogram *histogram,
                                               uint64_t sample_count);
