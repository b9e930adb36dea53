/* Lists the stream files of a --keep-last trace. */
#include "tools/storage/stream_files.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "trace/base/string_prefix.h"

/* Ensures capacity for element `count` of *array, by growing it when count is 0 or a power of 2. */
static bool reserve_element(void *array, size_t count, size_t element_size)
{
    if (count & (count - 1))
        return true;
    void *grown = reallocarray(*(void **)array, count * 2 + 1, element_size);
    if (grown)
        *(void **)array = grown;
    return grown;
}

static void add_file(struct stream_files *files, const char *directory, const char *name)
{
    struct stream_file file = {.process_index = files->process_count,
                               .is_process_info = starts_with(name, PROCESS_INFO_CHANNEL)};
    if ((!file.is_process_info && !starts_with(name, CALLS_CHANNEL)) ||
        !reserve_element(&files->items, files->count, sizeof file) ||
        asprintf(&file.path, "%s/%s", directory, name) < 0)
        return;
    int fd = open(file.path, O_RDONLY | O_CLOEXEC);
    if (fd >= 0) {
        file.packets = ctf_packets_read_range(fd);
        close(fd);
    }
    files->items[files->count++] = file;
}

static void add_process_directory(struct stream_files *files, const char *parent, const char *name)
{
    char *directory = nullptr;
    if (*name == '.' && (!name[1] || strcmp(name, "..") == 0))
        return;
    if (!reserve_element(&files->process_directories, files->process_count, sizeof directory) ||
        asprintf(&directory, "%s/%s", parent, name) < 0)
        return;
    DIR *entries = opendir(directory);
    for (const struct dirent *entry; entries && (entry = readdir(entries));)
        add_file(files, directory, entry->d_name);
    if (entries)
        closedir(entries);
    files->process_directories[files->process_count++] = directory;
}

static int compare_end_times(const void *left, const void *right)
{
    uint64_t left_ns = ((const struct stream_file *)left)->packets.end_ns;
    uint64_t right_ns = ((const struct stream_file *)right)->packets.end_ns;
    return (left_ns > right_ns) - (left_ns < right_ns);
}

struct stream_files stream_files_list(const char *processes_directory)
{
    struct stream_files files = {};
    DIR *entries = opendir(processes_directory);
    for (const struct dirent *entry; entries && (entry = readdir(entries));)
        add_process_directory(&files, processes_directory, entry->d_name);
    if (entries)
        closedir(entries);
    if (files.count > 0)
        qsort(files.items, files.count, sizeof *files.items, compare_end_times);
    return files;
}

void stream_files_clear(struct stream_files *files)
{
    for (size_t i = 0; i < files->count; i++)
        free(files->items[i].path);
    for (size_t i = 0; i < files->process_count; i++)
        free(files->process_directories[i]);
    free(files->items);
    free(files->process_directories);
}

void stream_file_get_next_path(const char *path, char next_path[PATH_MAX])
{
    /* LTTng names a stream's first file CHANNEL_CPU. Later files are CHANNEL_CPU_NUMBER. */
    const char *last_underscore = strrchr(path, '_');
    if (last_underscore == strchr(strrchr(path, '/'), '_'))
        snprintf(next_path, PATH_MAX, "%s_1", path);
    else
        snprintf(next_path, PATH_MAX, "%.*s_%llu", (int)(last_underscore - path), path,
                 strtoull(last_underscore + 1, nullptr, 10) + 1);
}

bool stream_file_is_closed(const struct stream_file *file)
{
    char next_path[PATH_MAX];
    stream_file_get_next_path(file->path, next_path);
    return access(next_path, F_OK) == 0;
}
