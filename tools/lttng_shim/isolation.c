/*
 * Isolates a recording's daemons from the host's other daemons and users, for which LTTng has no
 * options. Overrides shm_open, shm_unlink, bind, fopen and umask.
 */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "trace/base/attributes.h"
#include "trace/loader/dynamic_symbols.h"

/*
 * Anonymous memory keeps the ring buffers out of /dev/shm, which may be small and which the traced
 * program may need. It also hides the wait page, through which the daemon would wake every other
 * instrumented program of this user.
 */
EXPORTED int shm_open(const char *name, int, mode_t)
{
    return memfd_create(name, MFD_CLOEXEC);
}

EXPORTED int shm_unlink(const char *)
{
    return 0;
}

/*
 * The daemon opens a TCP port for Java and Python agents, which any local user could connect to.
 * After EADDRINUSE it continues without agents, and logs no error. Other address families are
 * allowed, because NSS modules bind netlink sockets to resolve the host name of a relay.
 */
EXPORTED int bind(int fd, __CONST_SOCKADDR_ARG addr, socklen_t len)
{
    sa_family_t family = addr.__sockaddr__->sa_family;
    if (family != AF_INET && family != AF_INET6)
        return NEXT(bind)(fd, addr, len);
    errno = EADDRINUSE;
    return -1;
}

/* lttng.conf configures the host's own daemon, and could make this one detach from its parent. */
EXPORTED FILE *fopen(const char *filename, const char *modes)
{
    const char *last_component = strrchr(filename, '/');
    if (!last_component || strcmp(last_component, "/lttng.conf") != 0)
        return NEXT(fopen)(filename, modes);
    errno = ENOENT;
    return nullptr;
}

/* LTTng's own umask would make the trace readable by the owner's group. */
EXPORTED mode_t umask(mode_t mask)
{
    return NEXT(umask)(mask | S_IRWXG | S_IRWXO);
}
