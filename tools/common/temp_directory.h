/* Private temporary directories. A later run removes those that a killed process left behind. */
#pragma once

/* Returns a path to free, or logs an error and returns nullptr. The directory stays locked until
 * this process exits. */
char *temp_directory_create(const char *parent);
/* Returns a short path for sockets and small mapped files: /dev/shm, if it has enough free space.
 */
const char *temp_directory_get_runtime_parent(void);
