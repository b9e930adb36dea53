/* Support for test clients. A client defines scenarios, and runs the one that argv[1] names. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct scenario {
    const char *name;
    void (*run)(void);
};

/* The arguments after the scenario's name. */
static char **scenario_arguments;

static inline long get_integer_argument(int index)
{
    return strtol(scenario_arguments[index], nullptr, 10);
}

static inline void require_condition(int condition, const char *text, int line)
{
    if (condition)
        return;
    fprintf(stderr, "line %d: requirement failed: %s\n", line, text);
    exit(3);
}

#define REQUIRE(condition) require_condition(!!(condition), #condition, __LINE__)
#define REQUIRE_OK(call) require_condition((call) == 0, #call, __LINE__)

/* Calls `function` and prints its name and status. Continues after a failure. */
#define PRINT_STATUS(function, ...) print_call_status(#function, (int)function(__VA_ARGS__))

static inline void print_call_status(const char *function, int status)
{
    printf("%s %d\n", function, status);
}

static inline int run_scenario(char **argv, const struct scenario *scenarios, size_t count)
{
    setvbuf(stdout, nullptr, _IOLBF, 0);
    for (size_t i = 0; argv[1] && i < count; i++) {
        if (strcmp(argv[1], scenarios[i].name) == 0) {
            scenario_arguments = argv + 2;
            scenarios[i].run();
            return 0;
        }
    }
    fprintf(stderr, "unknown scenario '%s'\n", argv[1] ? argv[1] : "");
    return 4;
}

#define SCENARIO(name) {#name, name}
#define SCENARIO_MAIN(...)                                                                         \
    int main(int argc, char **argv)                                                                \
    {                                                                                              \
        static const struct scenario scenarios[] = {__VA_ARGS__};                                  \
        (void)argc;                                                                                \
        return run_scenario(argv, scenarios, sizeof scenarios / sizeof *scenarios);                \
    }
