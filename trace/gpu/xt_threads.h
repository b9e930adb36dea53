/* Attributes the launches of cublasXt's worker threads to the call that created the threads. */
#pragma once

#include <stdint.h>

/* Returns the id of the cublasXt call that this thread is executing or working for, or 0. */
uint64_t xt_threads_get_call_id(void);
/* Call on the creating thread, for each worker thread that it creates. */
void xt_threads_count_worker(void);
/* Call on the worker thread, before its start routine. */
void xt_threads_set_call_id(uint64_t call_id);
