/* State that the library instances share with the dispatch table. entries.S includes it too. */
#pragma once

/*
 * A process can load several instances of a library, and each gets its own entry points. The first
 * two serve callers that were linked against CUDA 12 and CUDA 13, the others only dlsym.
 */
#define MAX_LIBRARY_INSTANCES 4

#ifndef __ASSEMBLER__
#include "trace/base/attributes.h"

/* The number of intercepted calls that this thread is inside. */
extern THREAD_LOCAL unsigned call_depth;

/* Guards library instances and dispatch entries. Never hold it while waiting for the loader. */
void resolver_lock(void);
void resolver_unlock(void);
#endif
