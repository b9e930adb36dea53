/* Tests --keep-last eviction, by writing packets as lttng-consumerd does under the shim. */
#include <fcntl.h>
#include <glib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/support/cmocka_support.h"
#include "tools/common/files.h"
#include "tools/lttng_shim/eviction.h"
#include "tools/storage/stream_files.h"

enum {
    KIB = 1024,
    MAX_BYTES = 4096 * KIB, /* the minimum of --keep-last */
    FILE_BYTES = MAX_BYTES / 64,
    PACKET_SIZE = 32 * KIB,
    PACKETS_PER_LIMIT = MAX_BYTES / PACKET_SIZE,
    MAX_PACKET_COUNT = 4096,
};

static char *trace_directory;
static struct retention_state retention;
/* The number of packets written. It serves as the clock: packet N begins and ends at time N. */
static uint64_t now_ns;

static int create_trace(void **)
{
    trace_directory = g_dir_make_tmp("test-eviction-XXXXXX", nullptr);
    retention = (struct retention_state){.max_bytes = MAX_BYTES, .file_bytes = FILE_BYTES};
    now_ns = 0;
    return trace_directory ? 0 : -1;
}

static int remove_trace(void **)
{
    directory_remove_recursive(trace_directory);
    g_free(trace_directory);
    return 0;
}

static bool file_exists(const char *relative_path)
{
    g_autofree char *path = g_build_filename(trace_directory, relative_path, nullptr);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

/* Creates the stream file, and the directory and metadata of its process. */
static int open_stream(const char *process, const char *stream)
{
    g_autofree char *directory = g_build_filename(trace_directory, process, nullptr);
    g_autofree char *metadata_path = g_build_filename(directory, "metadata", nullptr);
    g_autofree char *stream_path = g_build_filename(directory, stream, nullptr);
    mkdir(directory, 0700);
    assert_true(g_file_set_contents_full(metadata_path, "trace {};", -1, G_FILE_SET_CONTENTS_NONE,
                                         0600, nullptr));
    int fd = open(stream_path, O_WRONLY | O_CREAT | O_EXCL, 0600);
    assert_true(fd >= 0);
    return fd;
}

/* Returns whether the packet was written. */
static bool write_packet(int fd, size_t packet_size, size_t content_size)
{
    static char packet[FILE_BYTES];
    now_ns++;
    struct ctf_packet_header header = {.magic = CTF_EVENT_PACKET_MAGIC,
                                       .begin_ns = now_ns,
                                       .end_ns = now_ns,
                                       .content_bits = content_size * CHAR_BIT,
                                       .packet_bits = packet_size * CHAR_BIT};
    memcpy(packet, &header, sizeof header);
    if (!eviction_prepare_write(&retention, fd, packet, packet_size))
        return false;
    assert_int_equal(write(fd, packet, packet_size), packet_size);
    return true;
}

static void write_packets(int fd, int count)
{
    for (int i = 0; i < count; i++)
        assert_true(write_packet(fd, PACKET_SIZE, PACKET_SIZE));
}

struct retained_packets {
    bool contains[MAX_PACKET_COUNT + 1]; /* indexed by time */
    uint64_t oldest_ns;
};

/* Reads every packet header from the disk. */
static struct retained_packets read_retained_packets(void)
{
    struct retained_packets retained = {.oldest_ns = UINT64_MAX};
    struct stream_files files = stream_files_list(trace_directory);
    for (size_t i = 0; i < files.count; i++) {
        int fd = open(files.items[i].path, O_RDONLY);
        struct ctf_packet_header header;
        off_t offset = 0;
        while (ctf_packet_read_header(fd, offset, &header)) {
            assert_true(header.begin_ns <= MAX_PACKET_COUNT);
            retained.contains[header.begin_ns] = true;
            retained.oldest_ns = MIN(retained.oldest_ns, header.begin_ns);
            offset += (off_t)(header.packet_bits / CHAR_BIT);
        }
        assert_int_equal(offset, directory_get_size(files.items[i].path)); /* no holes */
        close(fd);
    }
    stream_files_clear(&files);
    return retained;
}

static void assert_packets_retained(uint64_t first_ns, uint64_t last_ns)
{
    struct retained_packets retained = read_retained_packets();
    assert_true(first_ns <= last_ns);
    for (uint64_t time_ns = first_ns; time_ns <= last_ns; time_ns++)
        if (!retained.contains[time_ns])
            fail_msg("packet %ju was evicted", (uintmax_t)time_ns);
}

static void assert_trace_size_between(uint64_t min_bytes, uint64_t max_bytes)
{
    assert_in_range(directory_get_size(trace_directory), min_bytes, max_bytes);
}

TEST(test_nothing_is_evicted_below_the_limit)
{
    int fd = open_stream("a", "calls_0");
    write_packets(fd, PACKETS_PER_LIMIT * 3 / 4);
    assert_packets_retained(1, now_ns);
    assert_int_equal(retention.evicted_until_ns, 0);
    assert_int_equal(retention.last_packet_ns, now_ns);
    close(fd);
}

TEST(test_stream_rotates_at_file_size)
{
    int fd = open_stream("a", "calls_0");
    write_packets(fd, 2 * FILE_BYTES / PACKET_SIZE);
    assert_true(file_exists("a/calls_0_1"));
    assert_false(file_exists("a/calls_0_2"));
    write_packets(fd, 1);
    assert_true(file_exists("a/calls_0_2"));
    close(fd);
}

TEST(test_oldest_packets_are_evicted_first)
{
    int fd = open_stream("a", "calls_0");
    write_packets(fd, 3 * PACKETS_PER_LIMIT);
    assert_trace_size_between(MAX_BYTES * 3 / 4, MAX_BYTES);
    assert_packets_retained(retention.evicted_until_ns + 1, now_ns);
    assert_int_equal(read_retained_packets().oldest_ns, retention.evicted_until_ns + 1);
    close(fd);
}

TEST(test_idle_stream_is_truncated_and_remains_writable)
{
    int idle_fd = open_stream("idle", "calls_0");
    int busy_fd = open_stream("busy", "calls_0");
    write_packets(idle_fd, 1);
    write_packets(busy_fd, 2 * PACKETS_PER_LIMIT);
    assert_false(read_retained_packets().contains[1]);
    assert_true(file_exists("idle/metadata"));
    write_packets(idle_fd, 1);
    assert_packets_retained(now_ns, now_ns);
    close(idle_fd);
    close(busy_fd);
}

TEST(test_exited_process_is_removed_with_its_last_calls)
{
    int exited_fd = open_stream("exited", "calls_0");
    int busy_fd = open_stream("busy", "calls_0");
    write_packets(exited_fd, 1);
    close(exited_fd);
    write_packets(busy_fd, PACKETS_PER_LIMIT / 2);
    assert_true(file_exists("exited/metadata"));
    write_packets(busy_fd, PACKETS_PER_LIMIT);
    assert_false(file_exists("exited"));
    close(busy_fd);
}

TEST(test_metadata_and_process_info_outlive_calls)
{
    int info_fd = open_stream("a", "facts_0");
    int calls_fd = open_stream("a", "calls_0");
    write_packets(info_fd, 4);
    write_packets(calls_fd, 3 * PACKETS_PER_LIMIT);
    assert_true(retention.evicted_until_ns > 4);
    assert_packets_retained(1, 4);
    assert_true(file_exists("a/metadata"));
    assert_false(retention.has_evicted_state_events);
    close(info_fd);
    close(calls_fd);
}

TEST(test_process_info_is_limited_to_half_and_loss_is_flagged)
{
    int fd = open_stream("a", "facts_0");
    write_packets(fd, 2 * PACKETS_PER_LIMIT);
    assert_true(retention.has_evicted_state_events);
    assert_trace_size_between(MAX_BYTES * 3 / 8, MAX_BYTES * 5 / 8);
    assert_packets_retained(read_retained_packets().oldest_ns, now_ns);
    close(fd);
}

TEST(test_pinned_packets_are_retained_until_unpinned)
{
    int fd = open_stream("a", "calls_0");
    write_packets(fd, PACKETS_PER_LIMIT / 2);
    uint64_t pin_ns = retention.pinned_until_ns[REQUEST_PIN_INDEX] = now_ns;
    write_packets(fd, 3 * PACKETS_PER_LIMIT);
    assert_packets_retained(1, pin_ns);
    assert_int_equal(retention.pinned_evicted_until_ns, 0);
    assert_trace_size_between(MAX_BYTES, MAX_BYTES + pin_ns * PACKET_SIZE);

    retention.pinned_until_ns[REQUEST_PIN_INDEX] = 0;
    write_packets(fd, PACKETS_PER_LIMIT / 8);
    assert_true(read_retained_packets().oldest_ns > pin_ns);
    assert_trace_size_between(MAX_BYTES * 3 / 4, MAX_BYTES);
    close(fd);
}

/* The pin lies in the future of the written packets, as when they are still in LTTng's buffers. */
TEST(test_oversized_pinned_interval_loses_its_oldest_packets)
{
    int fd = open_stream("a", "calls_0");
    uint64_t pin_ns = retention.pinned_until_ns[0] = UINT64_C(2) * PACKETS_PER_LIMIT;
    write_packets(fd, 4 * PACKETS_PER_LIMIT);
    uint64_t lost_until_ns = retention.pinned_evicted_until_ns;
    assert_in_range(pin_ns - lost_until_ns, PACKETS_PER_LIMIT * 3 / 4, PACKETS_PER_LIMIT);
    assert_packets_retained(lost_until_ns + 1, pin_ns);
    assert_int_equal(read_retained_packets().oldest_ns, lost_until_ns + 1);
    close(fd);
}

TEST(test_empty_packet_is_skipped_only_in_empty_file)
{
    int fd = open_stream("a", "calls_0");
    assert_false(write_packet(fd, CTF_PACKET_ALIGNMENT, sizeof(struct ctf_packet_header)));
    write_packets(fd, 1);
    assert_true(write_packet(fd, CTF_PACKET_ALIGNMENT, sizeof(struct ctf_packet_header)));
    close(fd);
}

/* Processes start and exit, and write packets of random sizes to random streams. */
TEST(test_random_writes_never_exceed_the_limit)
{
    enum { SEED = 13, PROCESS_COUNT = 4, CPU_COUNT = 2, PACKET_COUNT = 1500, MEAN_LIFETIME = 40 };
    g_autoptr(GRand) generator = g_rand_new_with_seed(SEED);
    int fds[PROCESS_COUNT][CPU_COUNT] = {};
    while (now_ns < PACKET_COUNT) {
        int *process_fds = fds[g_rand_int_range(generator, 0, PROCESS_COUNT)];
        if (!process_fds[0]) {
            g_autofree char *name = g_strdup_printf("process-%04ju", (uintmax_t)now_ns);
            process_fds[0] = open_stream(name, "calls_0");
            process_fds[1] = open_stream(name, "calls_1");
        }
        size_t size = (size_t)CTF_PACKET_ALIGNMENT *
                      g_rand_int_range(generator, 1, FILE_BYTES / CTF_PACKET_ALIGNMENT + 1);
        write_packet(process_fds[g_rand_int_range(generator, 0, CPU_COUNT)], size, size);
        assert_trace_size_between(0, MAX_BYTES);
        if (g_rand_int_range(generator, 0, MEAN_LIFETIME) == 0)
            for (int cpu = 0; cpu < CPU_COUNT; cpu++) {
                close(process_fds[cpu]);
                process_fds[cpu] = 0;
            }
    }
    assert_true(retention.evicted_until_ns > PACKET_COUNT / 2);
    assert_packets_retained(retention.evicted_until_ns + 1, now_ns);
}

#define EVICTION_TEST(name) cmocka_unit_test_setup_teardown(name, create_trace, remove_trace)

RUN_TESTS(EVICTION_TEST(test_nothing_is_evicted_below_the_limit),
          EVICTION_TEST(test_stream_rotates_at_file_size),
          EVICTION_TEST(test_oldest_packets_are_evicted_first),
          EVICTION_TEST(test_idle_stream_is_truncated_and_remains_writable),
          EVICTION_TEST(test_exited_process_is_removed_with_its_last_calls),
          EVICTION_TEST(test_metadata_and_process_info_outlive_calls),
          EVICTION_TEST(test_process_info_is_limited_to_half_and_loss_is_flagged),
          EVICTION_TEST(test_pinned_packets_are_retained_until_unpinned),
          EVICTION_TEST(test_oversized_pinned_interval_loses_its_oldest_packets),
          EVICTION_TEST(test_empty_packet_is_skipped_only_in_empty_file),
          EVICTION_TEST(test_random_writes_never_exceed_the_limit))
