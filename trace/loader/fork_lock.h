/*
 * A reader-writer lock that excludes fork while blastrace uses the dynamic loader. glibc has none:
 * if a process forks while a thread is in dlopen or dl_iterate_phdr, the child aborts or hangs when
 * it next uses the loader. Each wait has a timeout, after which the caller proceeds, because the
 * holder may itself be waiting for the loader.
 */
#pragma once

#include "trace/base/clock.h"

/*
 * How long LTTng's constructor waits for the session daemon, which registers one process at a time.
 */
#define UST_REGISTER_TIMEOUT_MS 30000
#define UST_LOAD_TIMEOUT_NS ((UST_REGISTER_TIMEOUT_MS + 1000) * NS_PER_MS)

/*
 * Call before using the loader; calls may nest. Returns false, without the lock, on a thread that
 * is forking: in the child, the loader's lock may be held permanently.
 */
bool fork_lock_acquire_shared(void);
/* Call only if fork_lock_acquire_shared returned true. */
void fork_lock_release_shared(void);

/* Call around fork. The caller must serialize forks. */
void fork_lock_acquire_exclusive(void);
void fork_lock_release_exclusive(bool is_child);
