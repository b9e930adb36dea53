/* Names a recording at an lttng-relayd, and detects when that relay becomes unreachable. */
#include "tools/record/relay.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tools/common/message.h"
#include "tools/storage/discovery.h"

enum { DEFAULT_CONTROL_PORT = 5342, MAX_PORT = 65535, CONNECT_TIMEOUT_SECONDS = 5 };
/* The capture groups of match_address(). */
enum { GROUP_ADDRESS, GROUP_IPV4_HOST, GROUP_IPV6_HOST, GROUP_CONTROL_PORT, GROUP_DATA_PORT };

static GMatchInfo *match_address(const char *address)
{
    g_autoptr(GRegex) regex = g_regex_new(
        "^(?:net://([\\w.-]+)|net6://\\[([\\w.:-]+)\\])(?::(\\d{1,5})(?::(\\d{1,5}))?)?\\z",
        G_REGEX_RAW, 0, nullptr);
    GMatchInfo *match = nullptr;
    g_regex_match(regex, address, 0, &match);
    return match;
}

static long get_port(const GMatchInfo *match, int group)
{
    g_autofree char *digits = g_match_info_fetch(match, group);
    return digits && *digits ? strtol(digits, nullptr, 10) : DEFAULT_CONTROL_PORT;
}

bool relay_validate_address(const char *address)
{
    g_autoptr(GMatchInfo) match = match_address(address);
    bool is_valid = g_match_info_matches(match);
    for (int group = GROUP_CONTROL_PORT; is_valid && group <= GROUP_DATA_PORT; group++)
        is_valid = get_port(match, group) > 0 && get_port(match, group) <= MAX_PORT;
    return is_valid ||
           log_error("--relay %s: expected net://HOST, net://HOST:CONTROL_PORT:DATA_PORT"
                     " or the same with net6://[HOST].",
                     address);
}

/* A crashed host does not close its connections. These probes detect it within 30 seconds. */
static void enable_keepalive(int fd)
{
    static const int options[][2] = {{TCP_KEEPIDLE, 10}, {TCP_KEEPINTVL, 5}, {TCP_KEEPCNT, 4}};
    setsockopt(fd, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++)
        setsockopt(fd, IPPROTO_TCP, options[i][0], &options[i][1], sizeof(int));
}

/* Returns a description of the error, or nullptr on success. */
static const char *connect_keepalive_socket(struct relay *relay)
{
    g_autoptr(GMatchInfo) match = match_address(relay->address);
    bool is_ipv6 = g_str_has_prefix(relay->address, "net6");
    g_autofree char *host = g_match_info_fetch(match, is_ipv6 ? GROUP_IPV6_HOST : GROUP_IPV4_HOST);
    g_autofree char *port = g_strdup_printf("%ld", get_port(match, GROUP_CONTROL_PORT));
    struct addrinfo hints = {.ai_family = is_ipv6 ? AF_INET6 : AF_INET, .ai_socktype = SOCK_STREAM};
    struct addrinfo *addresses = nullptr;
    int error = getaddrinfo(host, port, &hints, &addresses);
    if (error)
        return gai_strerror(error);
    relay->keepalive_fd = socket(addresses->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    setsockopt(relay->keepalive_fd, SOL_SOCKET, SO_SNDTIMEO,
               &(struct timeval){CONNECT_TIMEOUT_SECONDS, 0}, sizeof(struct timeval));
    enable_keepalive(relay->keepalive_fd);
    error =
        connect(relay->keepalive_fd, addresses->ai_addr, addresses->ai_addrlen) == 0 ? 0 : errno;
    freeaddrinfo(addresses);
    return error ? g_strerror(error == EINPROGRESS ? ETIMEDOUT : error) : nullptr;
}

bool relay_open(struct relay *relay, const char *address, const char *trace_path,
                const struct job_identity *identity)
{
    enum { MAX_NAME_LENGTH = 64 };
    if (*identity->directory_name && identity->source == JOB_ID_INFERRED)
        return log_error("--relay requires a unique job id, and the launcher sets none. Pass the "
                         "same --job NAME to every rank, with a new NAME for each job.");
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *timestamp = g_date_time_format(now, "%Y%m%d-%H%M%S");
    g_autofree char *unique_start_time = g_strdup_printf("%s-%08x", timestamp, g_random_int());
    g_autofree char *absolute_path = g_canonicalize_filename(trace_path, nullptr);
    g_autofree char *name = g_path_get_basename(absolute_path);
    /* The relay rejects paths that contain "..", and the name must need no shell quoting. */
    g_strcanon(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '_');
    *relay = (struct relay){.address = g_strdup(address),
                            .job_directory = g_strdup_printf(
                                "%.*s-%s", MAX_NAME_LENGTH, name,
                                *identity->directory_name ? identity->job_id : unique_start_time),
                            .keepalive_fd = -1};
    relay->url = g_strdup_printf("%s/%s/%s.%s" RELAYED_SUFFIX, address, relay->job_directory,
                                 *identity->directory_name ? identity->directory_name : "run",
                                 unique_start_time);
    const char *error = connect_keepalive_socket(relay);
    if (error)
        relay_disable(relay, error);
    return true;
}

void relay_disable(struct relay *relay, const char *reason)
{
    log_message("cannot stream to the relay at %s: %s. Recording on this machine instead.",
                relay->address, reason);
    g_clear_pointer(&relay->url, g_free);
}

void relay_poll_connection(struct relay *relay)
{
    if (!relay->url || relay->is_disconnected ||
        poll(&(struct pollfd){relay->keepalive_fd, POLLIN, 0}, 1, 0) < 1)
        return;
    relay->is_disconnected = true;
    log_message("lost the connection to the relay at %s. The program continues, and its later "
                "calls are not recorded.",
                relay->address);
}

void relay_close(struct relay *relay)
{
    if (relay->address && relay->keepalive_fd >= 0)
        close(relay->keepalive_fd);
    g_free(relay->address);
    g_free(relay->url);
    g_free(relay->job_directory);
}
