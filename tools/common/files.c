/* The file utilities that need only libc. */
#include "tools/common/files.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum { MAX_OPEN_DIRECTORIES = 16 };

static uint64_t total_size;

static int add_entry_size(const char *, const struct stat *status, int type, struct FTW *)
{
    total_size += type == FTW_F || type == FTW_D ? status->st_size : 0;
    return 0;
}

uint64_t directory_get_size(const char *path)
{
    total_size = 0;
    nftw(path, add_entry_size, MAX_OPEN_DIRECTORIES, FTW_PHYS);
    return total_size;
}

static int remove_entry(const char *path, const struct stat *, int, struct FTW *)
{
    remove(path);
    return 0;
}

void directory_remove_recursive(const char *path)
{
    nftw(path, remove_entry, MAX_OPEN_DIRECTORIES, FTW_PHYS | FTW_DEPTH);
}

uint64_t filesystem_get_free_bytes(const char *path)
{
    struct statvfs filesystem;
    return statvfs(path, &filesystem) == 0 ? (uint64_t)filesystem.f_bavail * filesystem.f_frsize
                                           : 0;
}

int file_copy_prefix(int source_fd, const char *destination_path, off_t size)
{
    int destination_fd = open(destination_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    for (off_t offset = 0; destination_fd >= 0 && offset < size;) {
        errno = EIO; /* sendfile() returns 0 without setting errno if the source is too short */
        if (sendfile(destination_fd, source_fd, &offset, size - offset) <= 0) {
            int error = errno;
            close(destination_fd);
            unlink(destination_path);
            errno = error;
            return -1;
        }
    }
    return destination_fd;
}

bool fd_get_path(int fd, char path[PATH_MAX])
{
    char link_path[32];
    snprintf(link_path, sizeof link_path, "/proc/self/fd/%d", fd);
    ssize_t length = readlink(link_path, path, PATH_MAX - 1);
    path[length > 0 ? length : 0] = '\0';
    return *path == '/';
}

void fd_redirect_to_file(int fd, const char *path, int flags)
{
    int file_fd = open(path, O_WRONLY | O_CLOEXEC | flags, 0600);
    if (file_fd >= 0) {
        dup2(file_fd, fd);
        close(file_fd);
    }
}
