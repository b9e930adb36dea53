/*
 * Writes the event blastrace:process. Its lists are lock-free, so that a fork cannot leave them
 * locked.
 */
#include "trace/events/process_info.h"

#include <fcntl.h>
#include <library_types.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "trace/config/settings.h"
#include "trace/cuda/driver.h"
#include "trace/events/writer.h"
#include "trace/ipc/process_state.h"

enum { MAX_LIBRARIES = 16, LIBRARY_TEXT_SIZE = 48, GPU_NAME_SIZE = 96, COMMAND_TEXT_SIZE = 4096 };
enum { FILES_TEXT_SIZE = 2048 };

static char *_Atomic library_versions[MAX_LIBRARIES];
static char *_Atomic library_paths[MAX_LIBRARIES];
static char *_Atomic gpu_names;
static _Atomic int driver_version;
static atomic_bool uses_standin;

static void add_unique_string(char *_Atomic list[MAX_LIBRARIES], const char *text)
{
    char *copy = strdup(text);
    for (size_t i = 0; copy && i < MAX_LIBRARIES; i++) {
        char *existing = nullptr;
        if (atomic_compare_exchange_strong(&list[i], &existing, copy))
            return;
        if (strcmp(existing, text) == 0)
            break;
    }
    free(copy);
}

/* Omits the strings that do not fit in `size` bytes. */
static void join_strings(char *_Atomic list[MAX_LIBRARIES], const char *separator, char *text,
                         size_t size)
{
    char *end = text;
    for (size_t i = 0; i < MAX_LIBRARIES && list[i]; i++)
        if (end - text + strlen(separator) + strlen(list[i]) < size)
            end = stpcpy(stpcpy(end, end > text ? separator : ""), list[i]);
}

void process_info_add_library(enum api_library library, const struct loaded_object *object)
{
    static const char prefixes[LIBRARY_COUNT][12] = {"cublas", "cublasLt", "cusolver"};
    char text[LIBRARY_TEXT_SIZE];
    snprintf(text, sizeof text, "%sGetProperty", prefixes[library]);
    int (*get_property)(libraryPropertyType, int *) = dynamic_find_symbol(object->dynamic, text);
    if (dynamic_find_symbol(object->dynamic, "blastrace_standin"))
        uses_standin = true;
    char path[PATH_MAX];
    loaded_object_get_absolute_path(object, path);
    add_unique_string(library_paths, path);
    int version[PATCH_LEVEL + 1] = {};
    for (libraryPropertyType part = MAJOR_VERSION; part <= PATCH_LEVEL; part++)
        if (!get_property || get_property(part, &version[part]) != 0)
            return;
    snprintf(text, sizeof text, "%s=%d.%d.%d", prefixes[library], version[MAJOR_VERSION],
             version[MINOR_VERSION], version[PATCH_LEVEL]);
    add_unique_string(library_versions, text);
}

bool process_info_add_gpus(void)
{
    const struct cuda_driver *driver = gpu_names ? nullptr : driver_find();
    int device_count = 0;
    int version = 0;
    if (!driver || driver->cuDeviceGetCount(&device_count) != CUDA_SUCCESS)
        return false;
    driver->cuDriverGetVersion(&version);
    driver_version = version;
    char *names = calloc(device_count + 1, GPU_NAME_SIZE);
    for (int device = 0; names && device < device_count; device++) {
        char *end = stpcpy(names + strlen(names), device ? ";" : "");
        driver->cuDeviceGetName(end, GPU_NAME_SIZE - 1, device);
    }
    if (!atomic_compare_exchange_strong(&gpu_names, &(char *){nullptr}, names))
        free(names);
    return true;
}

static void read_command_line(char command[COMMAND_TEXT_SIZE])
{
    int fd = open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC);
    ssize_t length = fd < 0 ? 0 : read(fd, command, COMMAND_TEXT_SIZE);
    if (fd >= 0)
        close(fd);
    for (ssize_t i = 0; i < length; i++)
        command[i] = (char)(command[i] ? command[i] : ' ');
    command[length > 0 ? length - 1 : 0] = '\0';
}

void process_info_write(void)
{
    if (!event_is_enabled(builtin_events[EVENT_PROCESS]))
        return;
    char host[HOST_NAME_MAX + 1] = "";
    char command[COMMAND_TEXT_SIZE];
    char versions[MAX_LIBRARIES * LIBRARY_TEXT_SIZE] = "";
    gethostname(host, sizeof host - 1);
    read_command_line(command);
    char paths[FILES_TEXT_SIZE] = "";
    join_strings(library_versions, " ", versions, sizeof versions);
    join_strings(library_paths, ";", paths, sizeof paths);
    union value values[PROCESS_FIELD_COUNT] = {
        [PROCESS_format_version].u = TRACE_FORMAT_VERSION,
        [PROCESS_pid].i = own_process_state->pid,
        [PROCESS_process_id].u = own_process_state->process_id,
        [PROCESS_host].string = host,
        [PROCESS_rank].i = settings.rank.index,
        [PROCESS_world_size].i = settings.rank.world_size,
        [PROCESS_command].string = command,
        [PROCESS_libraries].string = versions,
        [PROCESS_library_files].string = paths,
        [PROCESS_driver_version].i = driver_version,
        [PROCESS_gpus].string = gpu_names ? gpu_names : "",
        [PROCESS_checks_numerics].u =
            settings.checks_numerics && event_is_enabled(builtin_events[EVENT_NON_FINITE]),
        [PROCESS_standin].u = uses_standin,
    };
    event_write(builtin_events[EVENT_PROCESS], values);
}
