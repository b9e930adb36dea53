/* Finds the traces under a directory. */
#include "tools/storage/discovery.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>

#include "tools/storage/manifest.h"

/* Exceeds the depth of every trace layout, and bounds the search of `blastrace report /`. */
enum { MAX_DEPTH = 8 };

typedef bool directory_predicate(const char *directory);

static bool has_file(const char *directory, const char *name)
{
    g_autofree char *path = g_build_filename(directory, name, nullptr);
    return g_file_test(path, G_FILE_TEST_IS_REGULAR);
}

static bool has_metadata(const char *directory)
{
    return has_file(directory, "metadata");
}

static bool has_manifest(const char *directory)
{
    return has_file(directory, MANIFEST_NAME);
}

static bool has_relayed_suffix(const char *directory)
{
    g_autofree char *absolute_path = g_canonicalize_filename(directory, nullptr);
    return g_str_has_suffix(absolute_path, RELAYED_SUFFIX);
}

/* NOLINTNEXTLINE(misc-no-recursion): bounded by MAX_DEPTH */
static void search_directory(const char *directory, directory_predicate *is_match, int depth,
                             GPtrArray *matches)
{
    if (is_match(directory)) {
        g_ptr_array_add(matches, g_strdup(directory));
        return;
    }
    g_autoptr(GDir) entries = depth < MAX_DEPTH ? g_dir_open(directory, 0, nullptr) : nullptr;
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(directory, name, nullptr);
        if (strcmp(name, SNAPSHOTS_DIRECTORY) == 0 && has_manifest(directory))
            continue;
        if (g_file_test(path, G_FILE_TEST_IS_DIR) && !g_file_test(path, G_FILE_TEST_IS_SYMLINK))
            search_directory(path, is_match, depth + 1, matches);
    }
}

static int compare_paths(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

static GPtrArray *find_directories(const char *root, directory_predicate *is_match)
{
    GPtrArray *matches = g_ptr_array_new_with_free_func(g_free);
    search_directory(root, is_match, 0, matches);
    g_ptr_array_sort(matches, compare_paths);
    return matches;
}

GPtrArray *discover_ctf_directories(const char *root)
{
    return find_directories(root, has_metadata);
}

GPtrArray *discover_recordings(const char *root)
{
    return find_directories(root, has_manifest);
}

GPtrArray *discover_relayed_recordings(const char *root)
{
    return find_directories(root, has_relayed_suffix);
}

int get_opendir_error(const char *path)
{
    DIR *directory = opendir(path);
    return directory ? closedir(directory) : errno;
}
