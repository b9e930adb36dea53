/* One scenario for each way in which a process can terminate. */
#include <cublasLt.h>
#include <dlfcn.h>
#include <signal.h>
#include <sys/mman.h>

#include "tests/clients/lifecycle/common.h"
#include "tests/doubles/mock.h"

static void returns(void)
{
    call_gemm(1);
}

static void exits_immediately(void)
{
    call_gemm(1);
    cublasLtMatmulDescDestroy(nullptr);
    _exit(7);
}

static void calls_quick_exit(void)
{
    call_gemm(1);
    quick_exit(7);
}

static void exec_echo(int)
{
    execl("/bin/echo", "echo", "reported", nullptr);
}

/* Calls execl from a handler on an 8 KiB signal stack (the old SIGSTKSZ) above a guard region. */
static void execs_from_signal_stack(void)
{
    enum { GUARD_SIZE = 1 << 16, STACK_SIZE = 8192 };
    char *memory =
        mmap(nullptr, GUARD_SIZE + STACK_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE_OK(mprotect(memory + GUARD_SIZE, STACK_SIZE, PROT_READ | PROT_WRITE));
    REQUIRE_OK(sigaltstack(&(stack_t){memory + GUARD_SIZE, 0, STACK_SIZE}, nullptr));
    REQUIRE_OK(sigaction(
        SIGUSR1, &(struct sigaction){.sa_handler = exec_echo, .sa_flags = SA_ONSTACK}, nullptr));
    raise(SIGUSR1);
}

static void aborts(void)
{
    call_gemm(1);
    abort();
}

static void call_at_exit(void)
{
    call_gemm(2);
}

/*
 * The handler is registered before the first call, so it runs after any that blastrace registers.
 */
static void has_exit_handler(void)
{
    atexit(call_at_exit);
    call_gemm(1);
}

static void loads_plugin(void)
{
    call_gemm(1);
    REQUIRE(dlopen(scenario_arguments[0], RTLD_NOW));
}

static void *call_faulting_gemm(void *k)
{
    gemm(create_cublas_handle(), 77, (int)(long)k);
    return nullptr;
}

static void crashes(void)
{
    call_gemm(1);
    call_faulting_gemm((void *)MOCK_K_CRASHES);
}

static void hangs(void)
{
    call_gemm(1);
    call_faulting_gemm((void *)MOCK_K_HANGS);
}

static void hangs_in_thread(void)
{
    start_thread(call_faulting_gemm, MOCK_K_HANGS);
    getchar();
    call_gemm(1);
}

static void *call_forever(void *m)
{
    for (;;)
        call_gemm((int)(long)m);
    return nullptr;
}

/* At EOF on stdin, returns from main while other threads are calling cuBLAS. */
static void exits_while_calling(void)
{
    call_gemm(1);
    for (int i = 0; i < 3; i++)
        start_thread(call_forever, 2);
    puts("ready");
    getchar();
}

/*
 * Prints the number of each signal until SIGRTMIN, which is delivered last. With any argument,
 * first creates its own process group.
 */
static void prints_signals(void)
{
    if (scenario_arguments[0])
        REQUIRE_OK(setpgid(0, 0));
    call_gemm(1);
    sigset_t signals;
    sigfillset(&signals);
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);
    puts("ready");
    for (int signal_number = 0; (signal_number = sigwaitinfo(&signals, nullptr)) != SIGRTMIN;)
        printf("%d\n", signal_number);
    call_gemm(2);
}

SCENARIO_MAIN(SCENARIO(returns), SCENARIO(exits_immediately), SCENARIO(calls_quick_exit),
              SCENARIO(execs_from_signal_stack), SCENARIO(aborts), SCENARIO(has_exit_handler),
              SCENARIO(loads_plugin), SCENARIO(crashes), SCENARIO(hangs), SCENARIO(hangs_in_thread),
              SCENARIO(exits_while_calling), SCENARIO(prints_signals))
