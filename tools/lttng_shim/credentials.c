/*
 * Presents root to LTTng as an ordinary user. Overrides getuid, geteuid, sendmsg, recvmsg and
 * fchown.
 *
 * As uid 0, LTTng ignores LTTNG_HOME and uses the sockets of the system-wide daemon. A user
 * namespace would also hide the uid, but containers seldom allow one. The real credentials and
 * privileges of the process do not change.
 */
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tools/lttng_shim/registration_name.h"
#include "trace/base/attributes.h"
#include "trace/loader/dynamic_symbols.h"

enum { NOBODY_UID = 65534 };

static uid_t get_apparent_uid(uid_t real_uid)
{
    return real_uid == 0 ? NOBODY_UID : real_uid;
}

EXPORTED uid_t getuid(void)
{
    return get_apparent_uid(syscall(SYS_getuid));
}

EXPORTED uid_t geteuid(void)
{
    return get_apparent_uid(syscall(SYS_geteuid));
}

static struct ucred *find_credentials(const struct msghdr *message)
{
    const struct cmsghdr *header = CMSG_FIRSTHDR(message);
    bool has_credentials =
        header && header->cmsg_level == SOL_SOCKET && header->cmsg_type == SCM_CREDENTIALS;
    return has_credentials ? (struct ucred *)CMSG_DATA(header) : nullptr;
}

/* The kernel checks SCM_CREDENTIALS against the real credentials of the sender. */
EXPORTED ssize_t sendmsg(int fd, const struct msghdr *message, int flags)
{
    struct ucred *credentials = find_credentials(message);
    if (credentials)
        credentials->uid = syscall(SYS_geteuid);
    return NEXT(sendmsg)(fd, message, flags);
}

/* The daemon also receives each traced process's registration here: see registration_name.h. */
EXPORTED ssize_t recvmsg(int fd, struct msghdr *message, int flags)
{
    ssize_t length = NEXT(recvmsg)(fd, message, flags);
    struct ucred *credentials = length > 0 ? find_credentials(message) : nullptr;
    if (credentials)
        credentials->uid = get_apparent_uid(credentials->uid);
    if (length > 0 && message->msg_iovlen == 1)
        registration_name_sanitize(message->msg_iov->iov_base, length);
    return length;
}

/* The daemon gives its wait page to getuid(), which may be unmapped in a user namespace. */
EXPORTED int fchown(int fd, uid_t owner, gid_t group)
{
    return owner == getuid() ? 0 : NEXT(fchown)(fd, owner, group);
}
