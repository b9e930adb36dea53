/* Answers the site= queries that traced processes send to the command socket. */
#include "tools/launch/site_server.h"

#include <sys/socket.h>

#include "inject/site_pattern.h"
#include "tools/elf/site_match.h"

static void handle_site_query(const struct socket_request *request, void *context)
{
    const struct rule_list *rules = context;
    const struct site_query *query = request->data;
    if (query->rule_index >= rules->count || !rules->items[query->rule_index].site ||
        query->frames.count > MAX_SITE_FRAMES)
        return;
    bool matches = site_match_stack(rules->items[query->rule_index].site, &query->frames);
    send(request->connection, &matches, sizeof matches, MSG_NOSIGNAL);
}

bool site_server_start(struct socket_server *server, const struct rule_list *rules,
                       const char *run_directory)
{
    *server =
        (struct socket_server){.handlers[SOCKET_REQUEST_SITE_QUERY] = {
                                   handle_site_query, sizeof(struct site_query), (void *)rules}};
    for (size_t i = 0; i < rules->count; i++)
        if (rules->items[i].site && !site_pattern_is_module_only(rules->items[i].site))
            return socket_server_start(server, run_directory);
    return true;
}
