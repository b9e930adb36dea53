/*
 * Overrides shm_open for LTTng's wait pages. Its constructor opens one shared page for the global
 * and one for the per-user session daemon, and ignores a daemon whose page it cannot open. The hook
 * selects the daemons that way, and avoids the fork with which LTTng would create a missing page.
 */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "trace/base/attributes.h"
#include "trace/base/string_prefix.h"
#include "trace/config/environment.h"
#include "trace/loader/dynamic_symbols.h"
#include "trace/lttng/ust_loader.h"

#define WAIT_SHM_PREFIX "/lttng-ust-wait-"

static int fail_with_eacces(void)
{
    errno = EACCES;
    return -1;
}

/* Returns `fd`, after extending an empty file to one page. On failure closes it and returns -1. */
static int ensure_page_size(int fd)
{
    struct stat status;
    if (fd >= 0 && (fstat(fd, &status) == 0 && status.st_size > 0))
        return fd;
    if (fd >= 0 && ftruncate(fd, getpagesize()) == 0)
        return fd;
    if (fd >= 0)
        close(fd);
    return fail_with_eacces();
}

static int open_wait_shm(const char *name, bool is_per_user)
{
    int fd = NEXT(shm_open)(name, O_RDWR | O_CREAT | O_EXCL, 0600);
    if (fd >= 0)
        fchmod(fd, is_per_user ? 0640 : 0666); /* the modes that LTTng uses */
    if (fd < 0)
        fd = NEXT(shm_open)(name, O_RDWR, 0);
    if (fd < 0)
        fd = NEXT(shm_open)(name, O_RDONLY, 0);
    return ensure_page_size(fd);
}

EXPORTED int shm_open(const char *name, int oflag, mode_t mode)
{
    enum ust_init_mode init_mode =
        starts_with(name, WAIT_SHM_PREFIX) ? ust_get_init_mode() : UST_INIT_EXTERNAL;
    if (init_mode == UST_INIT_EXTERNAL)
        return NEXT(shm_open)(name, oflag, mode);
    bool is_per_user = strchr(name + strlen(WAIT_SHM_PREFIX), '-');
    if (init_mode == UST_INIT_SUSPENDED || (get_run_directory() && !is_per_user))
        return fail_with_eacces();
    /* The private daemon is already running, so an anonymous page suffices and leaves no file. */
    return get_run_directory() ? ensure_page_size(memfd_create("blastrace", MFD_CLOEXEC))
                               : open_wait_shm(name, is_per_user);
}
