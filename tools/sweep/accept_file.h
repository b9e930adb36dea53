/*
 * Reads and writes the accept file: the findings that do not fail a sweep. An entry has no line
 * number, so it stays valid when source lines move.
 */
#pragma once

#include "tools/sweep/fault_points.h"

/* Returns the set of entries, or logs an error and returns nullptr. The caller unrefs the set. */
GHashTable *accept_file_read(const char *path);
/* Sets is_accepted on each point in `entries`. Returns the number of entries that matched none. */
guint accept_file_apply(GHashTable *entries, struct fault_points *points);
/*
 * Writes and accepts each point whose verdict has its bit set in verdict_mask, except warnings.
 * Logs an error and returns false on failure.
 */
bool accept_file_write(const char *path, struct fault_points *points, unsigned verdict_mask);
