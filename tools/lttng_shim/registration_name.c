/* Rewrites the process name in an LTTng-UST registration message, as recvmsg returns it. */
#include "tools/lttng_shim/registration_name.h"

#include <lttng/ust-abi.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { MAX_PID_COUNT = 1 << 22, COMMAND_SOCKET_TYPE = 0 };

/* The first fields of lttng_ust_ctl_reg_msg, which is part of LTTng-UST's wire protocol. */
struct registration_message {
    uint32_t magic, major, minor, pid, ppid, uid, gid, bits_per_long, alignments[5], socket_type;
    char name[LTTNG_UST_ABI_PROCNAME_LEN];
};

void registration_name_sanitize(void *message, size_t size)
{
    static uint16_t registration_counts[MAX_PID_COUNT];
    struct registration_message registration;
    if (size < sizeof registration)
        return;
    memcpy(&registration, message, sizeof registration);
    if (registration.magic != LTTNG_UST_ABI_COMM_MAGIC ||
        registration.socket_type != COMMAND_SOCKET_TYPE)
        return;
    /* A slash would create a subdirectory. The others would break a TSDL string literal. */
    char *name = registration.name;
    for (size_t i = 0; i < sizeof registration.name; i++)
        if (name[i] && strchr("/\"\\\n", name[i]))
            name[i] = '_';
    /* After an exec in the same second, the new program would overwrite the old one's files. */
    uint16_t previous_count = registration_counts[registration.pid % MAX_PID_COUNT]++;
    if (previous_count > 0) {
        char *suffix = name + strnlen(name, sizeof registration.name - sizeof "+65535");
        snprintf(suffix, sizeof "+65535", "+%u", previous_count);
    }
    memcpy(message, &registration, sizeof registration);
}
