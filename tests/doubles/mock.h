/*
 * The mock libraries: the spy library, plus minimal behavior in a few functions, for the tests that
 * need no GPU.
 */
#pragma once

/* Values of a GEMM's k that make it fail. */
enum { MOCK_K_CRASHES = 666, MOCK_K_HANGS = 667, MOCK_K_ALLOC_FAILS = 665 };

/*
 * On the fake driver a GEMM is one kernel of m microseconds. With this k it also has a memset of
 * 100 ns, a memcpy of 20 ns, and a second such kernel that starts halfway through the first.
 */
enum { MOCK_K_OVERLAPS = 668 };

/* The errno and the result that cublasSdot_v2 sets. */
enum { MOCK_ERRNO = 77, MOCK_DOT_RESULT = 42 };
