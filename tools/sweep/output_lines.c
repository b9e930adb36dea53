/* Splits output into lines, and normalizes each for comparison between runs. */
#include "tools/sweep/output_lines.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

enum { MAX_LINE_COUNT = 100000, MAX_LINE_LENGTH = 1000 };

static void free_line(void *data)
{
    struct output_line *line = data;
    g_free(line->normalized_text);
    g_free(line->text);
    g_free(line);
}

struct output_lines *output_lines_new(void)
{
    struct output_lines *lines = g_new0(struct output_lines, 1);
    pthread_mutex_init(&lines->lock, nullptr);
    lines->by_normalized_text = g_hash_table_new(g_str_hash, g_str_equal);
    lines->items = g_ptr_array_new_with_free_func(free_line);
    return lines;
}

void output_lines_free(struct output_lines *lines)
{
    g_hash_table_unref(lines->by_normalized_text);
    g_ptr_array_unref(lines->items);
    g_free(lines);
}

/* `list` has a space before and after each of its words. */
static bool is_word_in_list(const char *word, size_t length, const char *list)
{
    char padded_word[16] = " ";
    if (length > sizeof padded_word - 3)
        return false;
    for (size_t i = 0; i < length; i++)
        padded_word[i + 1] = g_ascii_tolower(word[i]);
    padded_word[length + 1] = ' ';
    return strstr(list, padded_word);
}

static bool is_word_character(const char *c)
{
    return g_ascii_isalnum(*c) || *c == '_' || *c & 0x80 || (*c == '.' && g_ascii_isalnum(c[1]));
}

static size_t get_path_length(const char *text)
{
    size_t length = 0;
    while (*text == '/' &&
           (is_word_character(text + length) || text[length] == '/' || text[length] == '-'))
        length++;
    return length;
}

/*
 * Stores the words of `text` in `normalized`, except paths (often random), time words, and words
 * that contain a digit. A status code after a keyword such as "status" is kept. Returns true if
 * `text` has a time word.
 */
static bool normalize_line(const char *text, GString *normalized)
{
    static const char time_words[] =
        " ns us \xc2\xb5s ms s sec secs second seconds m min h am pm "
        "mon tue wed thu fri sat sun jan feb mar apr may jun jul aug sep oct nov dec ";
    bool follows_status_keyword = false;
    bool has_time = false;
    g_string_truncate(normalized, 0);
    while (*text) {
        size_t length = 0;
        size_t digit_count = 0;
        for (; is_word_character(text + length); length++)
            digit_count += g_ascii_isdigit(text[length]);
        bool is_status = follows_status_keyword && length == digit_count && digit_count <= 3;
        size_t number_length = strspn(text, "0123456789.");
        bool is_time = number_length < length &&
                       is_word_in_list(text + number_length, length - number_length, time_words);
        has_time |= is_time;
        if (length > 0 && (is_status || (digit_count == 0 && !is_time &&
                                         !is_word_in_list(text, length, " nan inf infinity "))))
            g_string_append_c(g_string_append_len(normalized, text, (gssize)length), ' ');
        if (length > 0)
            follows_status_keyword =
                is_word_in_list(text, length, " status code info devinfo error err returned ");
        text += length ? length : MAX(get_path_length(text), 1);
    }
    return has_time;
}

/* Clears `text`. `normalized` is a scratch buffer. */
static void add_line(struct output_lines *lines, GString *text, GString *normalized)
{
    bool has_time = normalize_line(text->str, normalized);
    pthread_mutex_lock(&lines->lock);
    if (normalized->len > 0 && lines->items->len < MAX_LINE_COUNT &&
        !g_hash_table_contains(lines->by_normalized_text, normalized->str)) {
        struct output_line line = {g_strdup(normalized->str), g_strstrip(g_strdup(text->str)),
                                   has_time};
        struct output_line *stored_line = g_memdup2(&line, sizeof line);
        g_ptr_array_add(lines->items, stored_line);
        g_hash_table_insert(lines->by_normalized_text, line.normalized_text, stored_line);
    }
    pthread_mutex_unlock(&lines->lock);
    g_string_truncate(text, 0);
}

static bool write_all(int fd, const char *buffer, ssize_t size)
{
    while (size > 0) {
        ssize_t written = write(fd, buffer, size);
        if (written < 0 && (errno != EAGAIN || poll(&(struct pollfd){fd, POLLOUT, 0}, 1, -1) < 0))
            return false;
        buffer += MAX(written, 0);
        size -= MAX(written, 0);
    }
    return true;
}

void output_lines_read(struct output_lines *lines, int fd, int forward_fd)
{
    g_autoptr(GString) text = g_string_new(nullptr);
    g_autoptr(GString) normalized = g_string_new(nullptr);
    char buffer[1 << 16];
    bool is_writable = true;
    for (ssize_t size; is_writable && (size = read(fd, buffer, sizeof buffer)) > 0;) {
        is_writable = forward_fd < 0 || write_all(forward_fd, buffer, size);
        for (ssize_t i = 0; i < size; i++) {
            if (buffer[i] == '\n' || buffer[i] == '\r' || !buffer[i])
                add_line(lines, text, normalized);
            else if (text->len < MAX_LINE_LENGTH)
                g_string_append_c(text, buffer[i]);
        }
    }
    add_line(lines, text, normalized);
}

const struct output_line *output_lines_find(const struct output_lines *lines,
                                            const struct output_line *line)
{
    return g_hash_table_lookup(lines->by_normalized_text, line->normalized_text);
}

guint output_lines_count_missing(const struct output_lines *lines,
                                 const struct output_lines *expected)
{
    guint count = 0;
    for (guint i = 0; i < expected->items->len; i++)
        count += !output_lines_find(lines, expected->items->pdata[i]);
    return count;
}
