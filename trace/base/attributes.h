/* Linkage and storage attributes of the preloaded libraries. */
#pragma once

#define EXPORTED __attribute__((visibility("default")))
/* A preloaded library is present at startup, so its thread-local data needs no __tls_get_addr. */
#define THREAD_LOCAL thread_local __attribute__((tls_model("initial-exec")))
