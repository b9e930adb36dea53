/* Closes every file descriptor, then reuses nearly every descriptor number for a socket. */
#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "tests/clients/lifecycle/common.h"

/* SPARE_FD_COUNT numbers stay free, as in a program that is still functional. */
enum { FIRST_FD = STDERR_FILENO + 1, SPARE_FD_COUNT = 16, CALLS_TO_FILL_A_PACKET = 5000 };

static int get_fd_limit(void)
{
    return (int)sysconf(_SC_OPEN_MAX);
}

static void by_close(void)
{
    for (int fd = FIRST_FD; fd < get_fd_limit(); fd++)
        close(fd);
}

static void by_close_range(void)
{
    REQUIRE_OK(close_range(FIRST_FD, ~0U, 0));
}

static void by_closefrom(void)
{
    closefrom(FIRST_FD);
}

static void by_syscall(void)
{
    REQUIRE_OK(syscall(SYS_close_range, FIRST_FD, ~0U, 0));
}

/* A raw system call, as the Go runtime makes. No preload can intercept it. */
static void by_raw_syscall(void)
{
    long result = SYS_close_range;
    __asm__ volatile("syscall" : "+a"(result) : "D"(FIRST_FD), "S"(~0U), "d"(0) : "rcx", "r11");
    REQUIRE_OK(result);
}

/* Closes nothing: occupy_all_fds then replaces each descriptor with dup2. */
static void by_dup2(void)
{
}

/* socket_pair[1] is duplicated, so socket_pair[0] receives whatever is sent to any duplicate. */
static int socket_pair[2];
static int last_fd;

static void occupy_all_fds(int uses_dup2)
{
    REQUIRE_OK(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, socket_pair));
    for (int fd = socket_pair[1] + 1; uses_dup2 && fd < get_fd_limit() - SPARE_FD_COUNT; fd++)
        REQUIRE((last_fd = dup2(socket_pair[1], fd)) == fd);
    while (!uses_dup2 && last_fd < get_fd_limit() - SPARE_FD_COUNT)
        REQUIRE((last_fd = dup(socket_pair[1])) > 0);
    REQUIRE(write(socket_pair[0], "mine", 4) == 4);
}

static int count_socket_fds(void)
{
    int count = 0;
    for (int fd = socket_pair[1]; fd <= last_fd; fd++)
        count += recv(fd, &(char){}, 1, MSG_PEEK | MSG_DONTWAIT) == 1;
    return count;
}

static void check_sockets_intact(int expected_count)
{
    char bytes[8];
    REQUIRE(count_socket_fds() == expected_count);
    REQUIRE(recv(socket_pair[1], bytes, sizeof bytes, MSG_PEEK) == 4);
    REQUIRE(read(socket_pair[0], bytes, sizeof bytes) < 0 && errno == EAGAIN);
}

/* Makes CALLS_TO_FILL_A_PACKET + 4 calls. Waits for EOF on stdin before the last check. */
static void run_close_scenario(void (*close_fds)(void))
{
    call_gemm(1);
    close_fds();
    occupy_all_fds(close_fds == by_dup2);
    int expected_count = count_socket_fds();
    for (int i = 0; i < CALLS_TO_FILL_A_PACKET; i++)
        call_gemm(2);
    cublasDestroy(create_cublas_handle()); /* these register new events with the daemon */
    pid_t child = fork();
    if (child == 0) {
        check_sockets_intact(expected_count);
        exit(0);
    }
    wait_for_child_success(child);
    puts("ready");
    while (getchar() != EOF)
        continue;
    call_gemm(3);
    check_sockets_intact(expected_count);
}

static void close_all(void)
{
    static const struct scenario methods[] = {SCENARIO(by_close),       SCENARIO(by_close_range),
                                              SCENARIO(by_closefrom),   SCENARIO(by_syscall),
                                              SCENARIO(by_raw_syscall), SCENARIO(by_dup2)};
    for (size_t i = 0; i < sizeof methods / sizeof *methods; i++)
        if (strcmp(scenario_arguments[0], methods[i].name) == 0)
            run_close_scenario(methods[i].run);
}

/* Prints RLIMIT_NOFILE and the descriptor numbers that open returns. */
static void print_fds(void)
{
    call_gemm(1);
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    printf("%lu %lu", limit.rlim_cur, limit.rlim_max);
    for (int i = 0; i < 20; i++)
        printf(" %d", open("/dev/null", O_RDONLY));
    puts("");
}

SCENARIO_MAIN(SCENARIO(close_all), SCENARIO(print_fds))
