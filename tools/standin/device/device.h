/*
 * The emulated device, which all the stand-in's libraries share through libblastrace-device.so. Its
 * memory is tracked host memory, and all work on it is synchronous.
 */
#pragma once

#include <stdckdint.h>
#include <stddef.h>

enum allocation_kind {
    ALLOCATION_NONE = 0,
    ALLOCATION_DEVICE = 1 << 0,
    ALLOCATION_MANAGED = 1 << 1,
    ALLOCATION_PINNED = 1 << 2,
    ALLOCATION_REGISTERED = 1 << 3, /* the program's own memory, which is never freed here */
    ALLOCATION_ANY_MEMORY = (1 << 4) - 1,
    ALLOCATION_STREAM = 1 << 4,
    ALLOCATION_EVENT = 1 << 5,
    ALLOCATION_HANDLE = 1 << 6,
};

/* Returns nullptr when out of memory. Streams, events and handles are zero-filled. */
void *blastrace_allocate(enum allocation_kind kind, size_t size);
/* Returns false if the range overlaps an allocation. */
bool blastrace_register_memory(void *start, size_t size);
/* Returns false unless an allocation whose kind is in the mask `kinds` begins at start. */
bool blastrace_release(void *start, unsigned kinds);
/* Returns the kind of the allocation that contains the entire range, or ALLOCATION_NONE. */
enum allocation_kind blastrace_get_allocation_kind(const void *start, size_t size);
size_t blastrace_get_total_memory(void);
size_t blastrace_get_free_memory(void);

struct pitched_memory {
    const void *start;
    size_t pitch;
    bool is_on_device;
};

/* Copies count rows of width bytes. Returns false, and copies nothing, if a range is invalid. */
bool blastrace_copy_2d(struct pitched_memory destination, struct pitched_memory source,
                       size_t width, size_t count);

/* As on a GPU, an illegal address is a sticky error until the device is reset. */
void blastrace_set_sticky_error(void);
bool blastrace_has_sticky_error(void);
void blastrace_reset_device(void);

/* Exits with status 127, and tells `sweep` that the program itself did not fail. */
[[noreturn]] void blastrace_exit_unsupported(const char *feature, const char *remedy);
[[noreturn]] void blastrace_exit_needs_gpu(const char *feature);

static inline bool device_can_access(const void *start, size_t size)
{
    return size == 0 || blastrace_get_allocation_kind(start, size) & ALLOCATION_ANY_MEMORY;
}

/*
 * OpenBLAS's complex gemv reads the element after x's last, one full stride further, and LAPACK
 * passes it rows of matrices. So each allocation is followed by padding that is never written.
 */
static inline size_t add_overread_padding(size_t size)
{
    enum { MAX_PADDING = 64 << 20 };
    return size + (size < MAX_PADDING ? size : MAX_PADDING);
}

/* Returns the extent of count rows of width bytes, pitch apart, or SIZE_MAX on overflow. */
static inline size_t get_strided_size(size_t count, size_t pitch, size_t width)
{
    size_t size = 0;
    if (count > 0 && width > 0 && (ckd_mul(&size, count - 1, pitch) || ckd_add(&size, size, width)))
        return (size_t)-1;
    return size;
}
