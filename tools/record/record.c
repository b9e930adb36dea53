/* Runs a command under the preload and a supervisor: the common part of `record` and `inject`. */
#include "tools/record/record.h"

#include <fcntl.h>
#include <unistd.h>

#include "tools/launch/child_process.h"
#include "tools/launch/environment.h"
#include "tools/launch/site_server.h"
#include "tools/record/supervisor.h"

/* A closed standard descriptor stays closed for the command, but blastrace must not reuse it. */
static void reserve_standard_descriptors(void)
{
    int fd = 0;
    while ((fd = open("/dev/null", O_RDWR | O_CLOEXEC)) >= 0 && fd <= STDERR_FILENO)
        continue;
    close(fd);
}

int record_run_command(const struct launch_options *options)
{
    if (options->is_recording)
        environment_reexec_without_lttng();
    reserve_standard_descriptors();
    /* First, so that a mistyped command does not rotate the previous trace. */
    int status = child_process_check_executable(options->command[0]);
    if (status != 0)
        return status;
    struct child_process child;
    child_process_init(&child);
    struct supervisor supervisor;
    if (!supervisor_start(&supervisor, options))
        return EXIT_INTERNAL_ERROR;

    g_auto(GStrv) environment =
        environment_build_for_command(options, supervisor.paths.run_directory);
    struct socket_server site_server = {};
    bool is_ready = environment && site_server_start(&site_server, &options->rules,
                                                     supervisor.paths.run_directory);
    status =
        is_ready ? child_process_run(&child, options->command, environment) : EXIT_INTERNAL_ERROR;
    socket_server_stop(&site_server);
    bool is_success = supervisor_finish_session(&supervisor, child.has_started);
    if (child.has_started && options->show_trace)
        options->show_trace(supervisor.paths.trace_directory);
    supervisor_stop(&supervisor);
    return status == 0 && !is_success ? EXIT_INTERNAL_ERROR : status;
}
