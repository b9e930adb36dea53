/* The traced processes of one recording, as their process, module and count events describe them.
 */
#pragma once

#include <glib.h>

#include "tools/read/module_map.h"
#include "trace/events/schema.h"

/* The values of the blastrace:count events at one time. */
struct process_counts {
    bool is_known;
    uint64_t event_count;
    GHashTable *calls_by_function; /* struct api_function -> call count */
};

/* One program image in one process: an exec, or a reused pid, starts a new one. */
struct traced_process {
    struct module_map *modules; /* shared by the processes with this host and pid */
    uint64_t id;                /* the lower bound of its call ids */
    const char *host;
    int32_t pid;
    int32_t rank; /* -1 if it has none */
    int32_t world_size;
    bool is_described; /* its blastrace:process event has been read */
    bool uses_standin;
    bool checks_numerics;
    /* These four are nullptr unless `is_described`. */
    char *command;
    char *libraries;
    char *library_files;
    char *gpus;
    struct process_counts first_counts;
    struct process_counts last_counts;
    bool has_final_count;
    bool was_paused;         /* the session was restarted, or covers only part of the process */
    bool has_other_sessions; /* its counts then include events that went to another session */
    uint64_t read_event_count;
    GHashTable *excluded_functions; /* the set of functions that --only excluded */
};

struct process_table {
    GHashTable *by_pid;
    GPtrArray *processes; /* struct traced_process */
    struct pid_history *last_lookup;
};

void process_table_init(struct process_table *table);
void process_table_clear(struct process_table *table);
/* Returns the process that made `call_id`, creating it if needed. `host` must be interned. */
struct traced_process *process_table_get_process(struct process_table *table, const char *host,
                                                 int32_t pid, uint64_t call_id);
/* Handles a process, module or count event, and ignores any other `kind`. */
void process_table_handle_event(struct process_table *table, const char *host,
                                enum builtin_event kind, const union value *values);
