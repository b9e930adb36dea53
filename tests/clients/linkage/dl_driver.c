/* Runs the dynamic loader operations that its arguments name, each as STEP or STEP=VALUE. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/clients/common/scenario.h"
#include "tests/clients/linkage/common.h"

#pragma weak get_version
#pragma weak get_version_by_tail_call

static void *handles[16];
static size_t handle_count;
/* The library that steps apply to. nullptr, for the executable, until one is loaded. */
static void *current_handle;
static char *step_value;

#define RESOLVE_IN_CURRENT(name)                                                                   \
    (current_handle ? (typeof(name) *)dlsym(current_handle, #name) : (name))

static void add_handle(void *library)
{
    require_condition(library != nullptr, library ? "" : dlerror(), __LINE__);
    current_handle = handles[handle_count++] = library;
}

static void load(void)
{
    add_handle(dlopen(step_value, RTLD_LAZY | RTLD_LOCAL));
}

static void load_global(void)
{
    add_handle(dlopen(step_value, RTLD_LAZY | RTLD_GLOBAL));
}

static void load_deepbind(void)
{
    add_handle(dlopen(step_value, RTLD_LAZY | RTLD_DEEPBIND));
}

static void load_deepbind_now(void)
{
    add_handle(dlopen(step_value, RTLD_NOW | RTLD_DEEPBIND));
}

static void load_in_new_namespace(void)
{
    add_handle(dlmopen(LM_ID_NEWLM, step_value, RTLD_LAZY));
}

static void select_library(void)
{
    current_handle = handles[strtol(step_value, nullptr, 10)];
}

static void unload(void)
{
    REQUIRE_OK(dlclose(current_handle));
}

static void print_load_state(void)
{
    void *library = dlopen(step_value, RTLD_LAZY | RTLD_NOLOAD);
    puts(library && dlclose(library) == 0 ? "loaded" : "unloaded");
}

static void call(void)
{
    printf("%d\n", RESOLVE_IN_CURRENT(get_version)());
}

static void tail_call(void)
{
    int version = 0;
    REQUIRE_OK(RESOLVE_IN_CURRENT(get_version_by_tail_call)(&version));
    printf("%d\n", version);
}

static void lookup(void)
{
    lookup_and_call(current_handle, step_value);
}

static void lookup_from_library(void)
{
    RESOLVE_IN_CURRENT(lookup_and_call)(current_handle, step_value);
}

static void *load_call_and_unload(void *path)
{
    long sum = 0;
    for (int i = 0; i < 300; i++) {
        void *library = dlopen(path, RTLD_LAZY);
        REQUIRE(library);
        sum += ((int (*)(void))dlsym(library, "get_version"))();
        REQUIRE_OK(dlclose(library));
    }
    return (void *)sum;
}

/* VALUE is two plugins. Runs two threads on each, and prints each thread's sum of versions. */
static void reload_concurrently(void)
{
    char *paths[] = {strsep(&step_value, ","), strsep(&step_value, ",")};
    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
        REQUIRE_OK(pthread_create(&threads[i], nullptr, load_call_and_unload, paths[i % 2]));
    for (int i = 0; i < 4; i++) {
        void *sum = nullptr;
        REQUIRE_OK(pthread_join(threads[i], &sum));
        printf("%ld\n", (long)sum);
    }
}

static void fail_dlopen(void)
{
    REQUIRE(!dlopen("/no/such/library.so", RTLD_LAZY));
}

static void fail_dlsym(void)
{
    REQUIRE(!dlsym(RTLD_DEFAULT, "no_such_function"));
}

static void print_dlerror(void)
{
    errno = 0;
    const char *message = dlerror();
    printf("%s, errno %d\n", message ? message : "no message", errno);
}

static void clear_environment(void)
{
    REQUIRE_OK(clearenv());
}

static void set_uid(void)
{
    REQUIRE_OK(setuid(strtol(step_value, nullptr, 10)));
}

static void raise_sigkill(void)
{
    raise(SIGKILL);
}

static int start_program(const char *method, char *program)
{
    char *argv[] = {program, nullptr};
    pid_t child = 0;
    if (strcmp(method, "posix_spawn") == 0)
        return posix_spawn(&child, program, nullptr, nullptr, argv, environ);
    if (strcmp(method, "posix_spawnp") == 0)
        return posix_spawnp(&child, program, nullptr, nullptr, argv, environ);
    if (strcmp(method, "execl") == 0)
        return execl(program, program, nullptr);
    if (strcmp(method, "execle") == 0) /* enough arguments to pass envp on the stack */
        return execle(program, program, "select_library=0", "select_library=0", "select_library=0",
                      "select_library=0", nullptr, environ);
    if (strcmp(method, "execv") == 0)
        return execv(program, argv);
    if (strcmp(method, "execvp") == 0)
        return execvp(program, argv);
    if (strcmp(method, "fexecve") == 0)
        return fexecve(open(program, O_RDONLY), argv, environ ? environ : argv + 1);
    return execve(program, argv, environ);
}

/* VALUE is FUNCTION,PROGRAM. */
static void spawn(void)
{
    const char *method = strsep(&step_value, ",");
    REQUIRE_OK(start_program(method, step_value));
    REQUIRE(wait(nullptr) > 0);
}

int main(int argc, char **argv)
{
    static const struct scenario steps[] = {SCENARIO(load),
                                            SCENARIO(load_global),
                                            SCENARIO(load_deepbind),
                                            SCENARIO(load_deepbind_now),
                                            SCENARIO(load_in_new_namespace),
                                            SCENARIO(select_library),
                                            SCENARIO(unload),
                                            SCENARIO(print_load_state),
                                            SCENARIO(call),
                                            SCENARIO(tail_call),
                                            SCENARIO(lookup),
                                            SCENARIO(lookup_from_library),
                                            SCENARIO(reload_concurrently),
                                            SCENARIO(fail_dlopen),
                                            SCENARIO(fail_dlsym),
                                            SCENARIO(print_dlerror),
                                            SCENARIO(clear_environment),
                                            SCENARIO(set_uid),
                                            SCENARIO(raise_sigkill),
                                            SCENARIO(spawn)};
    dlerror(); /* ASan's start leaves a message */
    for (int i = 1; i < argc; i++) {
        step_value = argv[i];
        strsep(&step_value, "=");
        REQUIRE_OK(run_scenario(argv + i - 1, steps, sizeof steps / sizeof *steps));
    }
    return 0;
}
