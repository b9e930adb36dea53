/* The message log, from message_send in a process to message_log_read in the command. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/cmocka_support.h"
#include "tools/launch/run_directory.h"
#include "trace/config/environment.h"

/* One for all tests, because a process reads RUN_DIRECTORY_VARIABLE only once. */
static struct run_directory *run;

static int create_run(void **)
{
    static const struct launch_options options = {};
    run = run_directory_create(&options);
    return run ? setenv(RUN_DIRECTORY_VARIABLE, run->path, 1) : -1;
}

static int destroy_run(void **)
{
    run_directory_destroy(run);
    return 0;
}

static int reset_log(void **)
{
    int fd = dup(run->log.fd);
    message_log_clear(&run->log);
    message_log_init(&run->log, fd);
    return ftruncate(fd, 0);
}

static GByteArray *encode_record(enum message_type type, const void *payload, size_t size,
                                 uint32_t sender_api_checksum)
{
    struct message_header header =
        message_create_header(&(struct message){type, size, payload}, sender_api_checksum);
    GByteArray *record = g_byte_array_new();
    g_byte_array_append(record, (const guint8 *)&header, sizeof header);
    g_byte_array_append(record, payload, size);
    return g_byte_array_append(record, (const guint8 *)"", 1);
}

static GByteArray *encode_warning(const char *text)
{
    return encode_record(MESSAGE_WARNING, text, strlen(text), api_checksum);
}

static void append_bytes(const void *bytes, size_t size)
{
    assert_int_equal(pwrite(run->log.fd, bytes, size, lseek(run->log.fd, 0, SEEK_END)), size);
}

static void append_and_free(GByteArray *record)
{
    append_bytes(record->data, record->len);
    g_byte_array_unref(record);
}

/* `expected` has the payloads of all messages so far, each followed by a semicolon. */
static void assert_texts(const char *expected)
{
    message_log_read(&run->log);
    g_autoptr(GString) texts = g_string_new(nullptr);
    for (guint i = 0; i < run->log.messages->len; i++) {
        const struct message *message = run->log.messages->pdata[i];
        g_string_append_printf(texts, "%s;", (const char *)message->payload);
    }
    assert_string_equal(texts->str, expected);
}

TEST(test_messages_arrive_in_order_without_duplicates)
{
    errno = EDOM;
    message_send_text(MESSAGE_EXEC, "/a path\nwith a newline");
    assert_int_equal(errno, EDOM);
    message_send_text(MESSAGE_WARNING, "warning");
    assert_texts("/a path\nwith a newline;warning;");
    message_send_text(MESSAGE_WARNING, "warning");
    message_send_text(MESSAGE_GPU_LIBRARY, "warning");
    message_send_text(MESSAGE_NUMERICS_CHECKED, "");
    assert_texts("/a path\nwith a newline;warning;warning;;");
    assert_ptr_equal(message_log_find(&run->log, MESSAGE_GPU_LIBRARY), run->log.messages->pdata[2]);
}

TEST(test_record_truncated_at_any_length_loses_no_other_record)
{
    g_autoptr(GByteArray) record =
        encode_warning("a text that is longer than the next two records");
    for (size_t length = 1; length < record->len; length++) {
        assert_int_equal(reset_log(nullptr), 0);
        message_send_text(MESSAGE_WARNING, "a");
        append_bytes(record->data, length);
        assert_texts("a;");
        message_send_text(MESSAGE_WARNING, "b");
        assert_texts("a;b;");
        append_bytes(record->data, length);
        message_send_text(MESSAGE_WARNING, "c");
        message_send_text(MESSAGE_WARNING, "d");
        assert_texts("a;b;c;d;");
    }
}

TEST(test_record_is_read_once_its_write_completes)
{
    g_autoptr(GByteArray) record = encode_warning("slow");
    for (size_t i = 0; i < record->len; i++) {
        assert_texts("");
        append_bytes(&record->data[i], 1);
    }
    assert_texts("slow;");
}

TEST(test_record_with_any_corrupt_byte_is_skipped)
{
    g_autoptr(GByteArray) record = encode_warning("corrupt");
    for (size_t i = 0; i < record->len; i++) {
        assert_int_equal(reset_log(nullptr), 0);
        record->data[i] ^= 0x10;
        append_bytes(record->data, record->len);
        record->data[i] ^= 0x10;
        message_send_text(MESSAGE_WARNING, "intact");
        assert_texts("intact;");
    }
}

TEST(test_foreign_and_malformed_records_are_skipped)
{
    static const struct serialized_call call = {};
    append_and_free(
        encode_record(MESSAGE_POST_SHUTDOWN_CALL, &call, sizeof call, api_checksum + 1));
    append_and_free(encode_record(MESSAGE_TYPE_COUNT, "unknown", 7, api_checksum));
    append_and_free(encode_record(MESSAGE_SNAPSHOT_TRIGGER, "short", 5, api_checksum));
    g_autofree char *filler = g_strnfill(200000, 'x');
    append_bytes(filler, strlen(filler));
    /* Text means the same in every build. */
    append_and_free(encode_record(MESSAGE_WARNING, "text", 4, api_checksum + 1));
    assert_texts("text;");
    assert_int_equal(run->log.post_shutdown_calls->len, 0);
    assert_int_equal(run->log.snapshot_triggers->len, 0);
}

TEST(test_call_survives_serialization)
{
    struct call sent = {.function = api_find_function("cublasSgemm_v2"), .id = 7, .status = 13};
    size_t last_index = sent.function->layout->field_count - 1;
    sent.values[last_index].i = 42;
    struct serialized_call serialized = {};
    size_t size = call_serialize(&serialized, &sent);
    assert_true(message_send(MESSAGE_POST_SHUTDOWN_CALL, &serialized, size));
    message_log_read(&run->log);
    assert_int_equal(run->log.post_shutdown_calls->len, 1);

    const struct message *message = run->log.post_shutdown_calls->pdata[0];
    struct call received;
    assert_true(call_deserialize(&received, message->payload, message->size));
    assert_ptr_equal(received.function, sent.function);
    assert_int_equal(received.id, 7);
    assert_int_equal(received.status, 13);
    assert_int_equal(received.values[last_index].i, 42);
    assert_false(call_deserialize(&received, &serialized, size - 1));
    serialized.function_id = API_FUNCTION_COUNT;
    assert_false(call_deserialize(&received, &serialized, size));
}

enum { SENDER_COUNT = 4, MESSAGES_PER_SENDER = 500 };

[[noreturn]] static void send_numbered_triggers(int sender_index)
{
    static struct snapshot_trigger trigger; /* spans several pages */
    trigger.rank = sender_index;
    for (; trigger.dev_info < MESSAGES_PER_SENDER; trigger.dev_info++)
        if (!message_send(MESSAGE_SNAPSHOT_TRIGGER, &trigger, sizeof trigger))
            _exit(1);
    _exit(0);
}

TEST(test_concurrent_senders_lose_nothing_and_read_records_are_deallocated)
{
    for (int i = 0; i < SENDER_COUNT; i++)
        if (fork() == 0)
            send_numbered_triggers(i);
    for (int exited_count = 0, status = 0; exited_count < SENDER_COUNT;) {
        exited_count += waitpid(-1, &status, WNOHANG) != 0;
        assert_int_equal(status, 0);
        message_log_read(&run->log);
    }
    assert_int_equal(run->log.snapshot_triggers->len, SENDER_COUNT * MESSAGES_PER_SENDER);
    int expected_numbers[SENDER_COUNT] = {};
    for (guint i = 0; i < run->log.snapshot_triggers->len; i++) {
        const struct message *message = run->log.snapshot_triggers->pdata[i];
        const struct snapshot_trigger *trigger = message->payload;
        assert_int_equal(trigger->dev_info, expected_numbers[trigger->rank]++);
    }
    struct stat file_status;
    assert_int_equal(fstat(run->log.fd, &file_status), 0);
    assert_true(file_status.st_blocks * 512 < file_status.st_size / 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(test_messages_arrive_in_order_without_duplicates, reset_log),
        cmocka_unit_test_setup(test_record_truncated_at_any_length_loses_no_other_record,
                               reset_log),
        cmocka_unit_test_setup(test_record_is_read_once_its_write_completes, reset_log),
        cmocka_unit_test_setup(test_record_with_any_corrupt_byte_is_skipped, reset_log),
        cmocka_unit_test_setup(test_foreign_and_malformed_records_are_skipped, reset_log),
        cmocka_unit_test_setup(test_call_survives_serialization, reset_log),
        cmocka_unit_test_setup(
            test_concurrent_senders_lose_nothing_and_read_records_are_deallocated, reset_log),
    };
    return cmocka_run_group_tests(tests, create_run, destroy_run);
}
