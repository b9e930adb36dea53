/* File and directory utilities. */
#pragma once

#include <limits.h>
#include <stdint.h>
#include <sys/types.h>

/* These need only libc, so the LTTng shim may call them. */

/* Returns the size in bytes of all files and directories under path. Follows no symbolic link. */
uint64_t directory_get_size(const char *path);
/* Ignores errors, and follows no symbolic link. */
void directory_remove_recursive(const char *path);
/* Returns the space available to unprivileged users, or 0 on failure. */
uint64_t filesystem_get_free_bytes(const char *path);
/* Copies the first size bytes of source_fd to a new file. Returns its descriptor, or -1 with errno
 * set. */
int file_copy_prefix(int source_fd, const char *destination_path, off_t size);
/* Returns false if fd has no absolute path, as with a pipe or a socket. */
bool fd_get_path(int fd, char path[PATH_MAX]);
/* Opens path with O_WRONLY | flags and duplicates it onto fd. On failure, fd is unchanged. */
void fd_redirect_to_file(int fd, const char *path, int flags);

/* This needs GLib, so it is in its own object file, files_glib.c. */

/* Writes in place, because a rename would replace a symbolic link or a device at path.
 * Logs an error and returns false on failure. */
bool file_write_text(const char *path, const char *text);
