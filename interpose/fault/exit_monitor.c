/* Records this process's exit status or fatal signal. */
#include "interpose/fault/exit_monitor.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "interpose/resolve/next_symbol.h"
#include "trace/ipc/process_state.h"
#include "trace/ipc/sweep_profile.h"
#include "trace/loader/dynamic_symbols.h"

static struct sigaction previous_abort_action;

static void record_exit_status(int status, void *)
{
    struct sweep_profile *profile = process_state_get_sweep_profile();
    if (profile) {
        profile->exit_status = status;
        profile->has_exited = true;
    }
}

static void record_exit_without_destructors(const struct hooked_call *call)
{
    record_exit_status((int)call->arguments[0].i, nullptr);
    if (own_process_state && own_process_state->pid == getpid())
        own_process_state->has_exited = true;
}

void *select_target_for_exit(const struct hooked_call *call)
{
    record_exit_without_destructors(call);
    return NEXT(_exit);
}

void *select_target_for_quick_exit(const struct hooked_call *call)
{
    record_exit_without_destructors(call);
    return NEXT(quick_exit);
}

void exit_monitor_start(void)
{
    on_exit(record_exit_status, nullptr);
}

static void handle_fatal_signal(int signal_number)
{
    static const struct sigaction default_action = {.sa_handler = SIG_DFL};
    struct sweep_profile *profile = process_state_get_sweep_profile();
    if (profile)
        profile->last_signal = signal_number;
    /* The signal stays blocked until this handler returns, and then gets its original action. */
    sigaction(signal_number, signal_number == SIGABRT ? &previous_abort_action : &default_action,
              nullptr);
    raise(signal_number);
}

void exit_monitor_install_signal_handlers(void)
{
    static const int fatal_signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGABRT};
    static const struct sigaction action = {.sa_handler = handle_fatal_signal,
                                            .sa_flags = SA_ONSTACK};
    static char signal_stack[64 << 10]; /* so that the handler runs after a stack overflow */
    stack_t stack;
    if (sigaltstack(nullptr, &stack) == 0 && stack.ss_flags & SS_DISABLE)
        sigaltstack(&(stack_t){signal_stack, 0, sizeof signal_stack}, nullptr);
    for (size_t i = 0; i < sizeof fatal_signals / sizeof *fatal_signals; i++) {
        int signal_number = fatal_signals[i];
        struct sigaction previous;
        sigaction(signal_number, nullptr, &previous);
        /* The program's handlers stay: a JVM handles SIGSEGV routinely, and prints a fatal one. */
        if (previous.sa_handler == handle_fatal_signal ||
            (signal_number != SIGABRT && previous.sa_handler != SIG_DFL))
            continue;
        if (signal_number == SIGABRT)
            previous_abort_action = previous;
        sigaction(signal_number, &action, nullptr);
    }
}
