/* Finds the traces under a directory. Each function returns a new array of sorted paths. */
#pragma once

#include <glib.h>

/* The suffix of a recording's directory at a relay: JOB/RANK.START_TIME.relayed. */
#define RELAYED_SUFFIX ".relayed"
/* A subdirectory of a recording. The traces in it are not part of that recording. */
#define SNAPSHOTS_DIRECTORY "snapshots"

/* Finds the directories with a CTF metadata file: one for each process or user. */
GPtrArray *discover_ctf_directories(const char *root);
/* Finds the directories with a manifest. */
GPtrArray *discover_recordings(const char *root);
/* Finds the directories whose name ends in RELAYED_SUFFIX. */
GPtrArray *discover_relayed_recordings(const char *root);

/* Returns the errno of opendir(path), which g_dir_open does not preserve, or 0 on success. */
int get_opendir_error(const char *path);
