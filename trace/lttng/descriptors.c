/* Tracks which file descriptors belong to LTTng-UST, so that the hooks can protect them. */
#include "trace/lttng/descriptors.h"

#include <stdatomic.h>
#include <stdint.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "trace/base/errno_guard.h"

/* For each tracked descriptor, the file that it referred to when LTTng registered it. */
static _Atomic uint64_t file_ids[MAX_TRACKED_FD];
static _Atomic int lowest_fd = MAX_TRACKED_FD;
static _Atomic int highest_fd = -1;
static _Atomic pid_t owner_pid;

/* Never returns 0. */
static uint64_t get_file_id(int fd)
{
    PRESERVE_ERRNO();
    struct stat status = {};
    fstat(fd, &status);
    return (status.st_ino ^ status.st_dev << 32) | UINT64_C(1) << 63;
}

void descriptors_track(int fd)
{
    if (fd < 0 || fd >= MAX_TRACKED_FD)
        return;
    owner_pid = getpid();
    file_ids[fd] = get_file_id(fd);
    lowest_fd = MIN(lowest_fd, fd);
    highest_fd = MAX(highest_fd, fd);
}

void descriptors_untrack(int fd)
{
    if (descriptors_is_tracked(fd))
        file_ids[fd] = 0;
}

bool descriptors_is_tracked(int fd)
{
    return fd >= lowest_fd && fd <= highest_fd && file_ids[fd];
}

enum fd_owner descriptors_get_owner(int fd)
{
    /* A child of vfork or clone has its own descriptors, but may share this memory. */
    if (!descriptors_is_tracked(fd) || getpid() != owner_pid)
        return FD_OWNER_PROGRAM;
    /* Code that makes raw system calls can close and reopen a descriptor past the hooks. */
    return file_ids[fd] == get_file_id(fd) ? FD_OWNER_LTTNG : FD_OWNER_REPLACED;
}

int descriptors_find_lttng_fd(unsigned first, unsigned last)
{
    for (int fd = (int)MIN(MAX(first, (unsigned)lowest_fd), MAX_TRACKED_FD);
         fd <= highest_fd && (unsigned)fd <= last; fd++)
        if (descriptors_get_owner(fd) == FD_OWNER_LTTNG)
            return fd;
    return -1;
}

void descriptors_after_fork_in_child(void)
{
    owner_pid = getpid();
}
