/* A lock, based on mkdir, that works across the hosts of a shared file system. */
#include "tools/storage/directory_lock.h"

#include <errno.h>
#include <glib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "trace/base/clock.h"

/* The lock is held for a few file operations, so after this time its holder has been killed. */
#define STALE_LOCK_TIMEOUT_NS (10 * NS_PER_SECOND)

struct directory_lock directory_lock_new(const char *directory)
{
    return (struct directory_lock){.path =
                                       g_build_filename(directory, DIRECTORY_LOCK_NAME, nullptr),
                                   .wait_start_ns = clock_get_ns()};
}

bool directory_lock_try_acquire(struct directory_lock *directory_lock)
{
    directory_lock->is_held = mkdir(directory_lock->path, 0700) == 0;
    if (directory_lock->is_held || errno != EEXIST)
        return true;
    struct stat status;
    if (lstat(directory_lock->path, &status) != 0)
        return false;
    if (memcmp(&status.st_mtim, &directory_lock->holder_mtime, sizeof status.st_mtim) != 0) {
        directory_lock->holder_mtime = status.st_mtim;
        directory_lock->wait_start_ns = clock_get_ns();
    } else if (clock_get_ns() - directory_lock->wait_start_ns > STALE_LOCK_TIMEOUT_NS) {
        /* If the stale lock cannot be removed, as when another user owns it, proceed without it. */
        return rmdir(directory_lock->path) != 0 && errno != ENOENT;
    }
    clock_sleep_ns(g_random_int_range(5, 50) * NS_PER_MS);
    return false;
}

void directory_lock_release(struct directory_lock *directory_lock)
{
    if (directory_lock->is_held)
        rmdir(directory_lock->path);
    g_free(directory_lock->path);
}
