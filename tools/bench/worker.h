/*
 * A benchmark worker stays alive under one tool, and times a batch of the named workload on
 * request. Its arguments are the named pipes that it reads requests from and writes replies to. A
 * reply has the time of one call in ns, and the id of the measured thread.
 */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "trace/base/clock.h"

#define CHECK(call) check_status((int)(call), #call)

static inline void check_status(int status, const char *call)
{
    if (status != 0) {
        fprintf(stderr, "%s returned %d\n", call, status);
        exit(1);
    }
}

static inline int serve_requests(char **argv, double (*time_batch)(const char *workload))
{
    FILE *requests = fopen(argv[1], "r");
    FILE *replies = fopen(argv[2], "w");
    CHECK(!requests || !replies);
    for (char workload[64]; fgets(workload, sizeof workload, requests);) {
        workload[strcspn(workload, "\n")] = '\0';
        fprintf(replies, "%f %d\n", time_batch(workload), getpid());
        fflush(replies);
    }
    fclose(requests);
    return fclose(replies);
}
