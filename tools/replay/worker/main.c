/* The worker of `blastrace replay`: a separate process, so that it can be recorded or crash. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "tools/common/message.h"
#include "tools/common/progress.h"
#include "tools/replay/worker/execute.h"
#include "tools/replay/worker/libraries.h"

static struct work_queue *map_work_queue(const char *fd_argument)
{
    int fd = (int)strtol(fd_argument, nullptr, 10);
    struct stat file_info;
    if (fstat(fd, &file_info) != 0 || (size_t)file_info.st_size < work_queue_get_size(0))
        return nullptr;
    struct work_queue *queue =
        mmap(nullptr, file_info.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    return queue != MAP_FAILED && queue->api_checksum == api_checksum &&
                   work_queue_get_size(queue->task_count) == (size_t)file_info.st_size
               ? queue
               : nullptr;
}

int main(int argc, char **argv)
{
    struct work_queue *queue = argc == 2 ? map_work_queue(argv[1]) : nullptr;
    if (!queue) {
        log_message(
            "%s is an internal program; only `blastrace replay` of the same build can run it.",
            argv[0]);
        return EXIT_FAILURE;
    }
    if (!libraries_load(queue->traced_libraries) || !execute_init(queue))
        return EXIT_FAILURE;
    struct progress progress = progress_begin(queue->task_count);
    for (bool is_context_usable = true;
         is_context_usable && queue->next_task_index < queue->task_count;) {
        progress_printf(&progress, "replaying call %zu of %zu", queue->next_task_index + 1,
                        queue->task_count);
        queue->is_task_running = true;
        is_context_usable = execute_task(&queue->tasks[queue->next_task_index]);
        queue->is_task_running = false;
        queue->next_task_index++;
    }
    progress_end(&progress);
    return 0;
}
