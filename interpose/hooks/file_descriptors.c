/*
 * Protects LTTng's file descriptors from the program, and the program's from LTTng. A program that
 * closes every descriptor would otherwise reuse LTTng's numbers, and LTTng would write to its
 * files.
 */
#include "interpose/hooks/file_descriptors.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "trace/base/attributes.h"
#include "trace/config/environment.h"
#include "trace/events/warnings.h"
#include "trace/loader/dynamic_symbols.h"
#include "trace/lttng/descriptors.h"
#include "trace/lttng/ust_loader.h"

/*
 * The descriptor tracker of liblttng-ust-common. LTTng holds the tracker's lock around these two.
 */
int lttng_ust_add_fd_to_tracker(int fd);
void lttng_ust_delete_fd_from_tracker(int fd);
/* Calls `close` if LTTng is the caller or does not track `fd`. Otherwise fails with EBADF. */
int lttng_ust_safe_close_fd(int fd, int (*close)(int));

/* For a function that a sanitizer calls during its initialization. */
#define NO_SANITIZE __attribute__((no_sanitize("address", "thread")))

enum { MAX_SOFT_LIMIT_TO_EXCEED = 1 << 16, MAX_FALLBACK_FD = 8192 };

static int duplicate_to_untracked_fd(int fd, int min_fd)
{
    int new_fd = fcntl(fd, F_DUPFD_CLOEXEC, min_fd);
    /* LTTng still tracks a number that a raw system call closed, and aborts on a duplicate. */
    while (descriptors_is_tracked(new_fd)) {
        NEXT(close)(new_fd);
        new_fd = fcntl(fd, F_DUPFD_CLOEXEC, new_fd + 1);
    }
    return new_fd;
}

/*
 * Moves `fd` to a high number, and returns that. It prefers a number above the soft RLIMIT_NOFILE,
 * which the program cannot allocate and which does not count against its limit.
 */
static int relocate_fd(int fd)
{
    struct rlimit original;
    getrlimit(RLIMIT_NOFILE, &original);
    struct rlimit raised = {MIN(original.rlim_max, MAX_TRACKED_FD), original.rlim_max};
    int new_fd = -1;
    if (original.rlim_cur <= MAX_SOFT_LIMIT_TO_EXCEED && original.rlim_cur < raised.rlim_cur &&
        setrlimit(RLIMIT_NOFILE, &raised) == 0) {
        new_fd = duplicate_to_untracked_fd(fd, (int)original.rlim_cur);
        struct rlimit replaced;
        if (prlimit(0, RLIMIT_NOFILE, &original, &replaced) == 0 &&
            replaced.rlim_cur != raised.rlim_cur)
            setrlimit(RLIMIT_NOFILE, &replaced);
    }
    if (new_fd < 0)
        new_fd = duplicate_to_untracked_fd(fd, (int)MIN(original.rlim_cur / 2, MAX_FALLBACK_FD));
    if (new_fd < 0)
        return fd;
    NEXT(close)(fd);
    return new_fd;
}

EXPORTED int lttng_ust_add_fd_to_tracker(int fd)
{
    /*
     * Under the command, even an LTTng that the program loaded connects only because of blastrace.
     */
    if (!ust_is_loaded_by_blastrace() && !get_run_directory())
        return NEXT(lttng_ust_add_fd_to_tracker)(fd);
    fd = NEXT(lttng_ust_add_fd_to_tracker)(relocate_fd(fd));
    struct stat status;
    if (fstat(fd, &status) == 0 && S_ISSOCK(status.st_mode))
        ust_owns_thread = true; /* only LTTng's listener threads create sockets */
    descriptors_track(fd);
    return fd;
}

EXPORTED void lttng_ust_delete_fd_from_tracker(int fd)
{
    descriptors_untrack(fd);
    NEXT(lttng_ust_delete_fd_from_tracker)(fd);
}

static int skip_close(int)
{
    return 0;
}

EXPORTED int close(int fd)
{
    enum fd_owner owner = descriptors_get_owner(fd);
    if (owner == FD_OWNER_LTTNG)
        return NEXT(lttng_ust_safe_close_fd)(fd, NEXT(close)); /* EBADF for the program */
    if (owner == FD_OWNER_REPLACED && NEXT(lttng_ust_safe_close_fd)(fd, skip_close) == 0)
        return 0;
    return NEXT(close)(fd);
}

/*
 * Closes the program's descriptors from `first` up to LTTng's highest one in [first, last]. Returns
 * the start of the remaining range.
 */
static unsigned close_around_lttng_fds(unsigned first, unsigned last, int flags)
{
    for (int fd; (fd = descriptors_find_lttng_fd(first, last)) >= 0;) {
        if (first < (unsigned)fd && NEXT(close_range)(first, fd - 1, flags) != 0)
            for (; first < (unsigned)fd; first++) /* Linux before 5.9 */
                NEXT(close)((int)first);
        first = fd + 1;
    }
    return first;
}

EXPORTED int close_range(unsigned fd, unsigned max_fd, int flags)
{
    if (fd > max_fd || (flags & ~CLOSE_RANGE_UNSHARE))
        return NEXT(close_range)(fd, max_fd, flags);
    fd = close_around_lttng_fds(fd, max_fd, flags);
    return fd > max_fd ? 0 : NEXT(close_range)(fd, max_fd, flags);
}

EXPORTED void closefrom(int lowfd)
{
    NEXT(closefrom)((int)close_around_lttng_fds(MAX(lowfd, 0), ~0U, 0));
}

/* The program now owns a descriptor number that LTTng tracks, so LTTng must not use it again. */
static void disable_tracing(void)
{
    trace_warning_report("A process closed or replaced a file descriptor of LTTng-UST, so its "
                         "later calls are missing. Set the hard RLIMIT_NOFILE above the soft "
                         "limit, so that LTTng's descriptors can move out of the program's range.");
    ust_disable();
}

static bool would_replace_lttng_fd(int old_fd, int new_fd)
{
    struct rlimit limit;
    return descriptors_get_owner(new_fd) == FD_OWNER_LTTNG && old_fd != new_fd &&
           fcntl(old_fd, F_GETFD) >= 0 && getrlimit(RLIMIT_NOFILE, &limit) == 0 &&
           (rlim_t)new_fd < limit.rlim_cur;
}

EXPORTED int dup2(int fd, int fd2)
{
    if (would_replace_lttng_fd(fd, fd2))
        disable_tracing();
    return NEXT(dup2)(fd, fd2);
}

EXPORTED int dup3(int fd, int fd2, int flags)
{
    if (would_replace_lttng_fd(fd, fd2))
        disable_tracing();
    return NEXT(dup3)(fd, fd2, flags);
}

/*
 * If LTTng is about to use a socket number that the program now owns, disables tracing, sets errno
 * and returns true.
 */
static bool block_stale_lttng_fd(int fd)
{
    if (!ust_owns_thread || descriptors_get_owner(fd) != FD_OWNER_REPLACED)
        return false;
    disable_tracing();
    errno = EPIPE; /* as if the session daemon had exited */
    return true;
}

EXPORTED ssize_t sendmsg(int fd, const struct msghdr *message, int flags)
{
    return block_stale_lttng_fd(fd) ? -1 : NEXT(sendmsg)(fd, message, flags);
}

EXPORTED ssize_t recvmsg(int fd, struct msghdr *message, int flags)
{
    return block_stale_lttng_fd(fd) ? -1 : NEXT(recvmsg)(fd, message, flags);
}

EXPORTED int shutdown(int fd, int how)
{
    return block_stale_lttng_fd(fd) ? -1 : NEXT(shutdown)(fd, how);
}

long descriptors_handle_syscall(long number, long argument1, long argument2, long argument3)
{
    if (number == SYS_close_range)
        return close_range(argument1, argument2, (int)argument3);
    return close((int)argument1);
}

/* LTTng allocates a bit per descriptor up to the hard limit, which is a billion on some systems. */
EXPORTED NO_SANITIZE int getrlimit(__rlimit_resource_t resource, struct rlimit *rlimits)
{
    enum { MAX_REPORTED_HARD_LIMIT = 1 << 22 };
    int result = NEXT(getrlimit)(resource, rlimits);
    if (result == 0 && resource == RLIMIT_NOFILE && ust_is_loading())
        rlimits->rlim_max = MIN(rlimits->rlim_max, MAX_REPORTED_HARD_LIMIT);
    return result;
}
