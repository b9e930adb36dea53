/* The collector thread, which polls for CUPTI activity records and devInfo results. */
#pragma once

#include "trace/cuda/driver.h"

/* Returns false if the thread could not be created. */
bool collector_start(const struct cuda_driver *driver);
/*
 * Collects pending results until deadline_ns, then stops the thread. If the thread is blocked in
 * CUPTI, this returns one second after deadline_ns.
 */
void collector_stop(uint64_t deadline_ns);
