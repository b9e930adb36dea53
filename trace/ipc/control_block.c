/* Maps the control block. */
#include "trace/ipc/control_block.h"

#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "trace/config/environment.h"

static struct control_block *own_control_block;

struct control_block *control_block_map(const char *run_directory)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/" CONTROL_BLOCK_FILE, run_directory);
    int fd = open(path, O_RDWR | O_CLOEXEC | O_NOFOLLOW);
    if (fd < 0)
        return nullptr;
    struct stat file_status;
    void *mapping = MAP_FAILED;
    if (fstat(fd, &file_status) == 0 && (size_t)file_status.st_size >= sizeof(struct control_block))
        mapping = mmap(nullptr, file_status.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    close(fd);
    return mapping == MAP_FAILED ? nullptr : mapping;
}

static void map_own_control_block(void)
{
    own_control_block = get_run_directory() ? control_block_map(get_run_directory()) : nullptr;
}

struct control_block *control_block_get(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, map_own_control_block);
    return own_control_block;
}
