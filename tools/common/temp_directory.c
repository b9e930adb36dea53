/* Creates temporary directories, and removes those of processes that no longer exist. */
#include "tools/common/temp_directory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/common/files.h"
#include "tools/common/message.h"

#define SHARED_MEMORY_DIRECTORY "/dev/shm"
#define NAME_PREFIX "blastrace-run-"
/* The owner holds flock() on this file, and gives it this name only after locking it. The name
 * includes the host, so that no other host removes the directory from a shared filesystem. */
#define LOCK_PATH_FORMAT "%s/in-use-on-%s"

static void remove_stale_directories(const char *parent)
{
    g_autoptr(GDir) entries = g_dir_open(parent, 0, nullptr);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *directory = g_build_filename(parent, name, nullptr);
        struct stat status;
        if (!g_str_has_prefix(name, NAME_PREFIX) || lstat(directory, &status) != 0 ||
            !S_ISDIR(status.st_mode) || status.st_uid != geteuid())
            continue;
        g_autofree char *lock_path =
            g_strdup_printf(LOCK_PATH_FORMAT, directory, g_get_host_name());
        int fd = open(lock_path, O_RDWR | O_CLOEXEC | O_NOFOLLOW);
        if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) == 0)
            directory_remove_recursive(directory);
        if (fd >= 0)
            close(fd);
    }
}

char *temp_directory_create(const char *parent)
{
    remove_stale_directories(parent);
    g_autofree char *absolute_parent = g_canonicalize_filename(parent, nullptr);
    g_autofree char *directory = g_build_filename(absolute_parent, NAME_PREFIX "XXXXXX", nullptr);
    if (!g_mkdtemp(directory)) {
        log_message("cannot create a temporary directory in %s: %s. Set TMPDIR to a writable "
                    "directory.",
                    parent, g_strerror(errno));
        return nullptr;
    }
    g_autofree char *staging_path = g_build_filename(directory, "new", nullptr);
    g_autofree char *lock_path = g_strdup_printf(LOCK_PATH_FORMAT, directory, g_get_host_name());
    int fd = open(staging_path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (fd >= 0 && flock(fd, LOCK_EX) == 0)
        (void)!rename(staging_path, lock_path);
    return g_steal_pointer(&directory);
}

const char *temp_directory_get_runtime_parent(void)
{
    /* A socket's path is limited to 107 bytes, and LTTng adds up to 40 below the run directory. */
    enum { MAX_PARENT_LENGTH = 45, MIN_FREE_BYTES = 16 << 20 };
    if (access(SHARED_MEMORY_DIRECTORY, W_OK) == 0 &&
        filesystem_get_free_bytes(SHARED_MEMORY_DIRECTORY) >= MIN_FREE_BYTES)
        return SHARED_MEMORY_DIRECTORY;
    const char *tmp_directory = g_get_tmp_dir();
    bool is_usable = g_path_is_absolute(tmp_directory) &&
                     strlen(tmp_directory) <= MAX_PARENT_LENGTH && !strpbrk(tmp_directory, " :$");
    return is_usable ? tmp_directory : "/tmp";
}
