/* A sparse log-linear histogram, stored as a sorted array of buckets. */
#include "tools/common/histogram.h"

#include <glib.h>
#include <string.h>

/* The durations in a bucket have the same bit length and the same leading SIGNIFICANT_BITS. */
enum { SIGNIFICANT_BITS = 8 };

/* A bucket represents its samples by their mean, so a bucket with one sample is exact. */
struct histogram_bucket {
    uint64_t key : 16;
    uint64_t count : 48;
    uint64_t sum_ns;
};

static unsigned get_bucket_key(uint64_t duration_ns)
{
    unsigned dropped_bits = MAX(g_bit_storage(duration_ns), SIGNIFICANT_BITS) - SIGNIFICANT_BITS;
    return (dropped_bits << SIGNIFICANT_BITS) + (unsigned)(duration_ns >> dropped_bits);
}

static void add_bucket(struct histogram *histogram, struct histogram_bucket addend)
{
    uint32_t low = 0;
    for (uint32_t high = histogram->bucket_count; low < high;) {
        uint32_t middle = (low + high) / 2;
        if (histogram->buckets[middle].key < addend.key)
            low = middle + 1;
        else
            high = middle;
    }
    histogram->sample_count += addend.count;
    if (low < histogram->bucket_count && histogram->buckets[low].key == addend.key) {
        histogram->buckets[low].count += addend.count;
        histogram->buckets[low].sum_ns += addend.sum_ns;
        return;
    }
    if (histogram->bucket_count == histogram->capacity) {
        histogram->capacity += histogram->capacity / 2 + 1;
        histogram->buckets =
            g_renew(struct histogram_bucket, histogram->buckets, histogram->capacity);
    }
    memmove(histogram->buckets + low + 1, histogram->buckets + low,
            (histogram->bucket_count++ - low) * sizeof addend);
    histogram->buckets[low] = addend;
}

void histogram_add(struct histogram *histogram, uint64_t duration_ns)
{
    add_bucket(histogram, (struct histogram_bucket){get_bucket_key(duration_ns), 1, duration_ns});
}

void histogram_merge(struct histogram *destination, const struct histogram *source)
{
    for (uint32_t i = 0; i < source->bucket_count; i++)
        add_bucket(destination, source->buckets[i]);
}

void histogram_clear(struct histogram *histogram)
{
    g_free(histogram->buckets);
    *histogram = (struct histogram){};
}

uint64_t histogram_get_percentile(const struct histogram *histogram, unsigned percent)
{
    uint64_t rank = (histogram->sample_count * percent + 99) / 100;
    const struct histogram_bucket *bucket = histogram->buckets;
    for (; rank > bucket->count; bucket++)
        rank -= bucket->count;
    return bucket->sum_ns / bucket->count;
}

struct histogram_moments histogram_get_moments(const struct histogram *histogram,
                                               uint64_t sample_count)
{
    struct histogram_moments moments = {};
    uint64_t merged_count = 0;
    for (const struct histogram_bucket *bucket = histogram->buckets; merged_count < sample_count;
         bucket++) {
        uint64_t taken_count = MIN((uint64_t)bucket->count, sample_count - merged_count);
        double delta = (double)bucket->sum_ns / (double)bucket->count - moments.mean;
        double mean_increment = delta * (double)taken_count / (double)(merged_count + taken_count);
        moments.sum_squared_deviations += (double)merged_count * delta * mean_increment;
        moments.mean += mean_increment;
        merged_count += taken_count;
    }
    return moments;
}
