/* Compares the arguments and result that the client declared with those that were passed. */
#include "tests/doubles/spy.h"

#include <stdio.h>
#include <string.h>

struct byte_buffer {
    size_t size;
    char data[512];
};

int spy_legacy_error;

static const char *expected_function;
static bool was_called;
static struct byte_buffer expected_arguments;
static struct byte_buffer actual_arguments;
static struct byte_buffer expected_result;
static int checked_count;
static int mismatch_count;

static void append_bytes(struct byte_buffer *buffer, const void *data, size_t size)
{
    if (size > 0)
        memcpy(buffer->data + buffer->size, data, size);
    buffer->size += size;
}

void spy_expect_argument(const void *argument, size_t size)
{
    append_bytes(&expected_arguments, argument, size);
}

void spy_begin_call(const char *function, const void *result, size_t size)
{
    expected_function = function;
    append_bytes(&expected_result, result, size);
}

void spy_end_call(const void *result)
{
    const char *mismatch = nullptr;
    if (!was_called)
        mismatch = "never reached the library";
    else if (expected_arguments.size != actual_arguments.size ||
             memcmp(expected_arguments.data, actual_arguments.data, expected_arguments.size) != 0)
        mismatch = "had an argument changed";
    else if (result && memcmp(result, expected_result.data, expected_result.size) != 0)
        mismatch = "had its result changed";
    if (mismatch)
        printf("%s %s\n", expected_function, mismatch);
    mismatch_count += mismatch != nullptr;
    checked_count++;
    expected_function = nullptr;
    was_called = false;
    expected_arguments.size = expected_result.size = 0;
}

int spy_print_summary(void)
{
    printf("%d calls checked, %d wrong\n", checked_count, mismatch_count);
    return mismatch_count;
}

bool spy_enter_function(const char *function)
{
    if (!expected_function || strcmp(function, expected_function) != 0)
        return false;
    actual_arguments.size = 0;
    return was_called = true;
}

void spy_record_argument(const void *argument, size_t size)
{
    append_bytes(&actual_arguments, argument, size);
}

void spy_get_result(void *result, size_t size)
{
    memcpy(result, expected_result.data, size);
}
