/* Tracks which file descriptors belong to LTTng-UST, so that the hooks can protect them. */
#pragma once

/* Descriptors from this number up are not tracked. */
enum { MAX_TRACKED_FD = 1 << 17 };

enum fd_owner {
    FD_OWNER_PROGRAM,
    FD_OWNER_LTTNG,
    FD_OWNER_REPLACED, /* LTTng still lists the number, but it now refers to another file */
};

void descriptors_track(int fd);
void descriptors_untrack(int fd);
bool descriptors_is_tracked(int fd);
enum fd_owner descriptors_get_owner(int fd);
/* Returns the lowest descriptor in [first, last] that LTTng owns, or -1. */
int descriptors_find_lttng_fd(unsigned first, unsigned last);
/* Call in the child of a fork, before LTTng closes the descriptors that it inherited. */
void descriptors_after_fork_in_child(void);
