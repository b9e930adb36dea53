/* Selects and creates the directory that a trace is recorded to. */
#pragma once

#include <sys/types.h>

#include "tools/record/job_identity.h"

/* Expands %h, %p, %t and %%. Logs an error and returns nullptr for any other specifier. */
char *output_directory_expand_pattern(const char *pattern, pid_t pid);

/*
 * Creates the directory *path, after renaming a previous trace there, and returns its absolute
 * path. A rank of a job gets a subdirectory, whose name is appended to *path. *manifest_fd receives
 * the locked manifest. Logs an error and returns nullptr if the directory cannot be used.
 */
char *output_directory_prepare(char **path, const struct job_identity *identity, int *manifest_fd);
