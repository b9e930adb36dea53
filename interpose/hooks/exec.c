/*
 * Reports which programs a run starts, and which of them lose the preload or the run directory.
 * These hooks run after vfork and in signal handlers, so they must not call malloc.
 */
#include <errno.h>
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "interpose/resolve/next_symbol.h"
#include "trace/base/attributes.h"
#include "trace/base/errno_guard.h"
#include "trace/base/string_prefix.h"
#include "trace/config/environment.h"
#include "trace/ipc/message.h"
#include "trace/loader/dynamic_symbols.h"

static bool keeps_preload(char *const *environment)
{
    bool has_library = false;
    bool has_run_directory = false;
    for (; environment && *environment; environment++) {
        has_library |=
            starts_with(*environment, "LD_PRELOAD=") && strstr(*environment, "libblastrace");
        has_run_directory |=
            starts_with(*environment, RUN_DIRECTORY_VARIABLE "=") &&
            strcmp(*environment + sizeof RUN_DIRECTORY_VARIABLE, get_run_directory()) == 0;
    }
    return has_library && has_run_directory;
}

/* Stores DIRECTORY/NAME in path as an absolute path. Returns whether it is executable. */
static bool build_executable_path(char path[PATH_MAX], const char *directory, size_t length,
                                  const char *name)
{
    char *end = path;
    if ((length ? directory : name)[0] != '/') {
        if (!getcwd(path, PATH_MAX - 1))
            return false;
        /* NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker): mmap gives no null pointer */
        end = stpcpy(path + strlen(path), "/");
    }
    if (length + 1 + strlen(name) >= (size_t)(path + PATH_MAX - end))
        return false;
    stpcpy(length ? stpcpy(mempcpy(end, directory, length), "/") : end, name);
    return access(path, X_OK) == 0;
}

/* Searches as execvp does. The command cannot, because its PATH may differ. */
static bool search_path(char path[PATH_MAX], const char *name)
{
    const char *directories = getenv("PATH");
    for (const char *cursor = directories ? directories : "/bin:/usr/bin";; cursor++) {
        size_t length = strcspn(cursor, ":");
        if (build_executable_path(path, cursor, length, name))
            return true;
        cursor += length;
        if (!*cursor)
            return false;
    }
}

/* The command cannot resolve /proc/self/exe or /proc/self/fd/N for this process. */
static void resolve_proc_self_link(char path[PATH_MAX])
{
    char link_path[NAME_MAX];
    if (!starts_with(path, "/proc/self/") || strlen(path) >= sizeof link_path)
        return;
    stpcpy(link_path, path);
    ssize_t length = readlink(link_path, path, PATH_MAX - 1);
    if (length > 0)
        path[length] = '\0';
}

static void report_exec(const char *program, bool searches_path, char *const *environment)
{
    if (!get_run_directory() || !program)
        return;
    PRESERVE_ERRNO();
    /* Not on the stack: a crash handler that starts a reporter may have only 8 KiB of it. */
    char *path =
        mmap(nullptr, PATH_MAX, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (path != MAP_FAILED) {
        if (searches_path && !strchr(program, '/') ? search_path(path, program)
                                                   : build_executable_path(path, "", 0, program)) {
            resolve_proc_self_link(path);
            message_send_text(
                keeps_preload(environment) ? MESSAGE_EXEC : MESSAGE_EXEC_WITHOUT_PRELOAD, path);
        }
        munmap(path, PATH_MAX);
    }
}

static void *get_argument(const struct hooked_call *call, size_t index)
{
    enum { REGISTER_COUNT = sizeof call->arguments / sizeof *call->arguments };
    return (index < REGISTER_COUNT ? call->arguments[index]
                                   : call->stack_arguments[index - REGISTER_COUNT])
        .address;
}

static char *const *get_execle_environment(const struct hooked_call *call)
{
    size_t index = 1;
    while (get_argument(call, index++))
        continue;
    return get_argument(call, index);
}

#define DEFINE_EXEC_HOOK(function, program, searches_path, environment)                            \
    void *select_target_for_##function(const struct hooked_call *call)                             \
    {                                                                                              \
        (void)call;                                                                                \
        report_exec(program, searches_path, environment);                                          \
        return NEXT(function);                                                                     \
    }

DEFINE_EXEC_HOOK(execve, get_argument(call, 0), false, get_argument(call, 2))
DEFINE_EXEC_HOOK(execv, get_argument(call, 0), false, environ)
DEFINE_EXEC_HOOK(execvp, get_argument(call, 0), true, environ)
DEFINE_EXEC_HOOK(execvpe, get_argument(call, 0), true, get_argument(call, 2))
DEFINE_EXEC_HOOK(execl, get_argument(call, 0), false, environ)
DEFINE_EXEC_HOOK(execlp, get_argument(call, 0), true, environ)
DEFINE_EXEC_HOOK(execle, get_argument(call, 0), false, get_execle_environment(call))
DEFINE_EXEC_HOOK(posix_spawn, get_argument(call, 1), false, get_argument(call, 5))
DEFINE_EXEC_HOOK(posix_spawnp, get_argument(call, 1), true, get_argument(call, 5))
DEFINE_EXEC_HOOK(system, "/bin/sh", false, environ)
DEFINE_EXEC_HOOK(popen, "/bin/sh", false, environ)

EXPORTED int fexecve(int fd, char *const argv[], char *const envp[])
{
    char path[sizeof "/proc/self/fd/2147483647"];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    report_exec(path, false, envp);
    return NEXT(fexecve)(fd, argv, envp);
}

/* Warns before the switch, because the new user cannot write to the run directory. */
static void warn_of_user_switch(uid_t user)
{
    static const char suffix[] = " switches to another user, who cannot access the run directory, "
                                 "so later calls may be missing. Run blastrace as that user.";
    char warning[NAME_MAX + sizeof suffix];
    if (!get_run_directory() || user == (uid_t)-1 || user == 0 || geteuid() != 0)
        return;
    stpcpy(mempcpy(warning, program_invocation_name, strnlen(program_invocation_name, NAME_MAX)),
           suffix);
    message_send_text(MESSAGE_WARNING, warning);
}

EXPORTED int setuid(uid_t uid)
{
    warn_of_user_switch(uid);
    return NEXT(setuid)(uid);
}

EXPORTED int seteuid(uid_t uid)
{
    warn_of_user_switch(uid);
    return NEXT(seteuid)(uid);
}

EXPORTED int setreuid(uid_t ruid, uid_t euid)
{
    warn_of_user_switch(euid);
    return NEXT(setreuid)(ruid, euid);
}

EXPORTED int setresuid(uid_t ruid, uid_t euid, uid_t suid)
{
    warn_of_user_switch(euid);
    return NEXT(setresuid)(ruid, euid, suid);
}
