/*
 * Answers site queries: whether a call stack is at the source line or function that a rule names.
 */
#pragma once

#include "inject/rule.h"
#include "tools/launch/socket_server.h"

/* Starts the server only if a rule needs symbols. Returns false, after a message, on failure. */
bool site_server_start(struct socket_server *server, const struct rule_list *rules,
                       const char *run_directory);
