/* The set of a parallel job's ranks that have been seen. */
#pragma once

#include <glib.h>

#include "trace/config/rank.h"

#define REMOTE_RANKS_HINT                                                                          \
    "To reach ranks on other machines, put blastrace after the launcher, as in `mpirun blastrace " \
    "record -o DIR -- CMD`."

/* A zeroed struct is the empty set. */
struct rank_set {
    int32_t world_size;
    GArray *ranks; /* of int32_t, unordered and with duplicates; may be nullptr */
};

/*
 * Keeps only the ranks with the largest world_size, because launchers nest: each of srun's 4 tasks
 * may be a torchrun that starts 8 of 32 ranks. Ignores a rank outside 0 to world_size - 1.
 */
void rank_set_add(struct rank_set *set, struct process_rank rank);
void rank_set_merge(struct rank_set *set, const struct rank_set *other);
bool rank_set_contains(const struct rank_set *set, int32_t rank);
/* Formats the absent ranks as format_rank_list() does. nullptr if the set is complete or empty. */
char *rank_set_format_missing(const struct rank_set *set);
void rank_set_clear(struct rank_set *set);

/* Returns "rank 3" or "ranks 1, 4-7", to be freed with g_free(). Sorts `ranks` in place. */
char *format_rank_list(GArray *ranks);
