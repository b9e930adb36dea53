/* The functions that the linkage programs and libraries call in each other. */
#pragma once

/* Each calls cublasGetVersion once. The version identifies the library instance that it reached. */
int get_version(void);
int get_version_by_tail_call(int *version);

/*
 * Looks up a function as `query` (SCOPE,NAME[,VERSION]) specifies, and calls it. Prints the version
 * that it returns, or the dlerror message.
 */
void lookup_and_call(void *handle, const char *query);
