/* Tracks the allocations and the sticky error of the emulated device. */
#include "tools/standin/device/device.h"

#include <pthread.h>
#include <search.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "trace/config/environment.h"
#include "trace/ipc/message.h"

enum { ALIGNMENT = 256, EXIT_UNSUPPORTED = 127 };

struct allocation {
    char *start;
    size_t size;
    enum allocation_kind kind;
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static void *allocation_tree;
static _Atomic size_t device_bytes;
static atomic_bool has_sticky_error;

static void lock_allocations(void)
{
    pthread_mutex_lock(&mutex);
}

static void unlock_allocations(void)
{
    pthread_mutex_unlock(&mutex);
}

__attribute__((constructor)) static void initialize_device(void)
{
    get_run_directory(); /* before the program can clear its environment */
    pthread_atfork(lock_allocations, unlock_allocations, unlock_allocations);
}

/* Overlapping ranges compare equal. */
static int compare_ranges(const void *first, const void *second)
{
    const struct allocation *a = first;
    const struct allocation *b = second;
    if (a->start < b->start)
        return (size_t)(b->start - a->start) < a->size ? 0 : -1;
    return (size_t)(a->start - b->start) < b->size ? 0 : 1;
}

static struct allocation *find_allocation(const void *address)
{
    struct allocation **found = tfind(&(struct allocation){(char *)address, 1, ALLOCATION_NONE},
                                      &allocation_tree, compare_ranges);
    return found ? *found : nullptr;
}

static bool track_allocation(struct allocation new_allocation)
{
    struct allocation *allocation = malloc(sizeof *allocation);
    if (!allocation)
        return false;
    *allocation = new_allocation;
    lock_allocations();
    struct allocation **found = tsearch(allocation, &allocation_tree, compare_ranges);
    bool is_added = found && *found == allocation;
    unlock_allocations();
    if (!is_added)
        free(allocation);
    else if (new_allocation.kind == ALLOCATION_DEVICE)
        device_bytes += new_allocation.size;
    return is_added;
}

static void free_allocation(void *node)
{
    struct allocation *allocation = node;
    if (allocation->kind == ALLOCATION_DEVICE)
        device_bytes -= allocation->size;
    if (allocation->kind != ALLOCATION_REGISTERED)
        free(allocation->start);
    free(allocation);
}

void *blastrace_allocate(enum allocation_kind kind, size_t size)
{
    void *memory = nullptr;
    if (size > blastrace_get_free_memory() ||
        posix_memalign(&memory, ALIGNMENT, add_overread_padding(size)) != 0)
        return nullptr;
    if (!(kind & ALLOCATION_ANY_MEMORY))
        memset(memory, 0, size);
    if (track_allocation((struct allocation){memory, size, kind}))
        return memory;
    free(memory);
    return nullptr;
}

bool blastrace_register_memory(void *start, size_t size)
{
    return track_allocation((struct allocation){start, size, ALLOCATION_REGISTERED});
}

bool blastrace_release(void *start, unsigned kinds)
{
    lock_allocations();
    struct allocation *allocation = find_allocation(start);
    bool is_match = allocation && allocation->start == start && allocation->kind & kinds;
    if (is_match)
        tdelete(allocation, &allocation_tree, compare_ranges);
    unlock_allocations();
    if (is_match)
        free_allocation(allocation);
    return is_match;
}

enum allocation_kind blastrace_get_allocation_kind(const void *start, size_t size)
{
    lock_allocations();
    const struct allocation *allocation = find_allocation(start);
    bool contains_range =
        allocation && size <= allocation->size - ((const char *)start - allocation->start);
    enum allocation_kind kind = contains_range ? allocation->kind : ALLOCATION_NONE;
    unlock_allocations();
    return kind;
}

size_t blastrace_get_total_memory(void)
{
    return (size_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
}

size_t blastrace_get_free_memory(void)
{
    size_t total = blastrace_get_total_memory();
    size_t used = device_bytes;
    return used < total ? total - used : 0;
}

static bool can_copy(struct pitched_memory memory, size_t width, size_t count)
{
    if (memory.is_on_device || blastrace_get_allocation_kind(memory.start, 1) == ALLOCATION_DEVICE)
        return device_can_access(memory.start, get_strided_size(count, memory.pitch, width));
    return memory.start;
}

bool blastrace_copy_2d(struct pitched_memory destination, struct pitched_memory source,
                       size_t width, size_t count)
{
    if (width == 0 || count == 0)
        return true;
    if (!can_copy(destination, width, count) || !can_copy(source, width, count))
        return false;
    for (size_t i = 0; i < count; i++)
        memmove((char *)destination.start + i * destination.pitch,
                (const char *)source.start + i * source.pitch, width);
    return true;
}

void blastrace_set_sticky_error(void)
{
    has_sticky_error = true;
}

bool blastrace_has_sticky_error(void)
{
    return has_sticky_error;
}

/* A handle is host memory, which the program may still destroy. */
static void free_unless_handle(void *node)
{
    if (((struct allocation *)node)->kind == ALLOCATION_HANDLE)
        tsearch(node, &allocation_tree, compare_ranges);
    else
        free_allocation(node);
}

void blastrace_reset_device(void)
{
    lock_allocations();
    void *old_tree = allocation_tree;
    allocation_tree = nullptr;
    tdestroy(old_tree, free_unless_handle);
    has_sticky_error = false;
    unlock_allocations();
}

void blastrace_exit_unsupported(const char *feature, const char *remedy)
{
    fprintf(stderr, "blastrace: the stand-in has no %s. %s\n", feature, remedy);
    message_send_text(MESSAGE_STANDIN_UNSUPPORTED, feature);
    _exit(EXIT_UNSUPPORTED);
}

void blastrace_exit_needs_gpu(const char *feature)
{
    blastrace_exit_unsupported(feature,
                               "This program needs a GPU: run it on one, without --standin.");
}
