/*
 * Serializes the recordings, on any hosts, that prepare the same output directory. The lock is a
 * directory: mkdir is atomic on every shared file system, whereas flock may be local to a host.
 */
#pragma once

#include <stdint.h>
#include <time.h>

#define DIRECTORY_LOCK_NAME ".blastrace-turn"

struct directory_lock {
    char *path;
    bool is_held;
    struct timespec holder_mtime; /* identifies the current holder; on the file system's clock */
    uint64_t wait_start_ns;       /* when this process first saw that holder */
};

struct directory_lock directory_lock_new(const char *directory);
/*
 * Returns true if the caller may proceed: it holds the lock, or no lock can be created there.
 * Returns false, usually after a short sleep, if the caller must try again.
 */
bool directory_lock_try_acquire(struct directory_lock *directory_lock);
/* Unlocks it if it is held, and frees its path. */
void directory_lock_release(struct directory_lock *directory_lock);
