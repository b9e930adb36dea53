/* One scenario for each way of creating a child process. The parent's calls have m = 1. */
#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "tests/clients/lifecycle/common.h"

static void one_call(void)
{
    call_gemm((int)get_integer_argument(0));
}

static void exec_one_call(char *m)
{
    execl("/proc/self/exe", "forks", "one_call", m, nullptr);
    _exit(1);
}

/* The child makes one call unless m is 0, and ends with exit_function(0). */
static pid_t fork_and_call(int m, void (*exit_function)(int))
{
    pid_t child = fork();
    if (child == 0) {
        if (m)
            call_gemm(m);
        exit_function(0);
    }
    return child;
}

static void exec_instead_of_exit(int)
{
    exec_one_call("5");
}

static void fork_grandchild_and_exit(int status)
{
    wait_for_child_success(fork_and_call(7, exit));
    exit(status);
}

static void process_tree(void)
{
    call_gemm(1);
    wait_for_child_success(fork_and_call(0, exit));
    wait_for_child_success(fork_and_call(2, exit));
    wait_for_child_success(fork_and_call(3, _exit));
    wait_for_child_success(fork_and_call(4, exec_instead_of_exit));
    wait_for_child_success(fork_and_call(6, fork_grandchild_and_exit));
    pid_t child = 0;
    REQUIRE_OK(posix_spawn(&child, "/proc/self/exe", nullptr, nullptr,
                           (char *[]){"forks", "one_call", "8", nullptr}, environ));
    wait_for_child_success(child);
    call_gemm(1);
}

/*
 * Argument: COUNT. Execs itself, so several programs with one name and pid start within a second.
 */
static void execs_itself(void)
{
    int remaining_count = (int)get_integer_argument(0);
    char next_argument[16];
    snprintf(next_argument, sizeof next_argument, "%d", remaining_count - 1);
    call_gemm(remaining_count);
    if (remaining_count > 1)
        execl(program_invocation_name, program_invocation_name, "execs_itself", next_argument,
              nullptr);
}

static void renames_thread(void)
{
    prctl(PR_SET_NAME, scenario_arguments[0]);
    call_gemm(1);
}

/* No fork handler runs in this child. The parent ends with _exit, and so writes no final count. */
static void raw_fork(void)
{
    call_gemm(1);
    pid_t child = (pid_t)syscall(SYS_fork);
    if (child == 0)
        exit(0);
    wait_for_child_success(child);
    call_gemm(1);
    _exit(0);
}

static void call_in_parent(void)
{
    call_gemm(1);
}

static void call_in_child(void)
{
    call_gemm(2);
}

static void calls_from_fork_handlers(void)
{
    pthread_atfork(call_in_parent, call_in_parent, call_in_child);
    cublasDestroy(create_cublas_handle());
    wait_for_child_success(fork_and_call(0, exit));
}

static void preserves_signal_mask(void)
{
    sigset_t mask;
    sigemptyset(&mask);
    sigaddset(&mask, SIGUSR1);
    pthread_sigmask(SIG_SETMASK, &mask, nullptr);
    call_gemm(1);
    pid_t child = fork();
    call_gemm(child ? 1 : 2);
    pthread_sigmask(SIG_SETMASK, nullptr, &mask);
    REQUIRE(sigismember(&mask, SIGUSR1) && !sigismember(&mask, SIGTERM));
    if (child)
        wait_for_child_success(child);
}

static atomic_bool is_done;
static atomic_long parent_call_count;

static void *call_and_count(void *unused)
{
    call_gemm(1);
    parent_call_count++;
    return unused;
}

/* Exercises the setup paths: the first call of a thread, and the first call of a function. */
static void *call_until_done(void *unused)
{
    cublasHandle_t handle = create_cublas_handle();
    while (!is_done) {
        pthread_join(start_thread(call_and_count, 0), nullptr);
        call_and_count(nullptr);
        if (parent_call_count % 7 == 0)
            cublasSetStream(handle, nullptr);
    }
    cublasDestroy(handle);
    return unused;
}

static void dlopen_and_exit(int status)
{
    REQUIRE(dlopen("libresolv.so.2", RTLD_NOW));
    exit(status);
}

/*
 * Argument: COUNT. Forks that many workers, as a data loader does, while other threads make the
 * first and later calls of the process. Every fourth worker makes a call. Prints the parent's
 * number of GEMM calls.
 */
static void workers(void)
{
    pthread_t threads[] = {start_thread(call_until_done, 0), start_thread(call_until_done, 0)};
    for (long i = 0; i < get_integer_argument(0); i++)
        wait_for_child_success(fork_and_call(i % 4 == 3 ? 2 : 0, i % 2 ? exit : dlopen_and_exit));
    is_done = 1;
    for (size_t i = 0; i < sizeof threads / sizeof *threads; i++)
        pthread_join(threads[i], nullptr);
    printf("%ld\n", (long)parent_call_count);
}

static pthread_barrier_t barrier;

static int wait_for_fork(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)object, (void)size, (void)unused;
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    return 1;
}

static void *hold_loader_lock(void *unused)
{
    dl_iterate_phdr(wait_for_fork, nullptr);
    return unused;
}

static void dlsym_and_exit(int status)
{
    exit(dlsym(RTLD_DEFAULT, "exit") ? status : 1);
}

/*
 * Forks while a thread holds the loader's lock, as exception unwinding does. The child inherits it
 * locked.
 */
static void with_loader_locked(void)
{
    call_gemm(1);
    pthread_barrier_init(&barrier, nullptr, 2);
    REQUIRE(dlopen(nullptr, RTLD_NOW));
    pthread_t thread = start_thread(hold_loader_lock, 0);
    pthread_barrier_wait(&barrier);
    wait_for_child_success(fork_and_call(0, dlsym_and_exit));
    pthread_barrier_wait(&barrier);
    pthread_join(thread, nullptr);
}

static void *dlopen_until_done(void *unused)
{
    while (!is_done) {
        dlclose(dlopen("libresolv.so.2", RTLD_NOW));
        call_and_count(nullptr);
    }
    return unused;
}

static void during_dlopen_loop(void)
{
    call_and_count(nullptr);
    pthread_t thread = start_thread(dlopen_until_done, 0);
    for (long i = 0; i < get_integer_argument(0); i++)
        wait_for_child_success(fork_and_call(0, _exit));
    is_done = 1;
    pthread_join(thread, nullptr);
    printf("%ld\n", (long)parent_call_count);
}

/* Forks with r_state set as if another thread were inside dlopen. */
static void in_rt_add_state(void)
{
    struct r_debug *loader = dlsym(RTLD_DEFAULT, "_r_debug");
    call_gemm(1);
    loader->r_state = RT_ADD;
    pid_t child = fork_and_call(2, _exit);
    loader->r_state = RT_CONSISTENT;
    wait_for_child_success(child);
}

/* Daemonizes, makes more calls for each line of stdin, and prints "ended" at EOF. */
static void daemonizes(void)
{
    call_gemm(1);
    REQUIRE_OK(daemon(0, 1));
    closefrom(STDERR_FILENO + 1);
    call_gemm(2);
    printf("%d\n", getpid());
    for (char line[32]; fgets(line, sizeof line, stdin);) {
        call_gemm(3);
        cublasDestroy(create_cublas_handle());
        wait_for_child_success(fork_and_call(3, exit));
    }
    puts("ended");
}

SCENARIO_MAIN(SCENARIO(one_call), SCENARIO(process_tree), SCENARIO(execs_itself),
              SCENARIO(renames_thread), SCENARIO(raw_fork), SCENARIO(calls_from_fork_handlers),
              SCENARIO(preserves_signal_mask), SCENARIO(workers), SCENARIO(with_loader_locked),
              SCENARIO(during_dlopen_loop), SCENARIO(in_rt_add_state), SCENARIO(daemonizes))
