/* Captures the stdout and stderr of each process during one run. */
#pragma once

#include <stdint.h>

#include "tools/launch/socket_server.h"
#include "tools/sweep/output_lines.h"

struct output_capture {
    struct socket_server server;
    GHashTable *lines_by_process; /* struct output_lines, by process id */
    GPtrArray *streams;
};

/* Logs an error and returns false on failure. */
bool output_capture_start(struct output_capture *capture, const char *run_directory);
/* Takes ownership of fd, and reads it into `lines` on a new thread. */
void output_capture_add_pipe(struct output_capture *capture, struct output_lines *lines, int fd);
/* Reads every stream to its end. Call it after all processes have exited. */
void output_capture_finish(struct output_capture *capture);
/* Never returns nullptr. Free the result with output_lines_free(). */
struct output_lines *output_capture_take_lines(struct output_capture *capture, uint64_t process_id);
void output_capture_clear(struct output_capture *capture);
