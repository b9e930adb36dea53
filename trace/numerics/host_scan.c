/* Copies an operand to the host in chunks, and tests each referenced element. */
#include "trace/numerics/host_scan.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "trace/cuda/stream_memory.h"
#include "trace/numerics/device_scan.h"

/* Below MIN_DEVICE_SCAN_SIZE bytes, a copy takes no longer than a kernel launch. */
enum { MAX_CHUNK_SIZE = 1024 * 1024, MIN_DEVICE_SCAN_SIZE = 8 * 1024, POINTERS_PER_READ = 64 };
/* In bytes; larger than any GPU's memory. */
#define MAX_EXTENT 0x1p46

/* A scan of a strided batch. `chunk` is a host copy of [chunk_start, chunk_end). */
struct host_scan {
    const struct call *call;
    const struct operand_region *region;
    struct scan_layout layout;
    uint64_t end_address;
    uint64_t chunk_start;
    uint64_t chunk_end;
    unsigned char *chunk;
};

static bool read_chunk(struct host_scan *scan, uint64_t address, uint64_t column_end)
{
    uint64_t end =
        scan->layout.column_stride < MAX_CHUNK_SIZE / 16 ? scan->end_address : column_end;
    scan->chunk_start = address;
    scan->chunk_end = MIN(end, address + MAX_CHUNK_SIZE);
    return stream_memory_read(scan->call, scan->chunk, address, scan->chunk_end - address);
}

static enum finiteness scan_column(struct host_scan *scan, struct non_finite_element *position)
{
    const struct scan_layout layout = scan->layout;
    const struct operand_region *region = scan->region;
    const struct element_type element = region->operand.element;
    uint64_t element_size = element.bit_count / 8;
    int64_t first_row =
        region->fill_mode == SCAN_LOWER ? position->column + region->skips_diagonal : 0;
    int64_t end_row =
        region->fill_mode == SCAN_UPPER ? position->column + !region->skips_diagonal : INT64_MAX;
    uint64_t column_address = layout.address + position->batch_index * layout.batch_stride +
                              position->column * layout.column_stride;
    uint64_t end = column_address + MIN(end_row, region->operand.rows) * element_size;
    for (uint64_t address = column_address + first_row * element_size; address < end;
         address += layout.value_size) {
        if ((address < scan->chunk_start || address >= scan->chunk_end) &&
            !read_chunk(scan, address, end))
            return FINITENESS_UNKNOWN;
        uint64_t bits; /* the bits above the mask belong to the next values */
        memcpy(&bits, scan->chunk + (address - scan->chunk_start), sizeof bits);
        if ((bits & layout.non_finite_mask) != layout.non_finite_mask)
            continue;
        uint64_t magnitude = bits & ((UINT64_C(1) << (8 * layout.value_size - 1)) - 1);
        position->is_nan = magnitude != non_finite_encodings[element.format].infinity;
        position->row = (int64_t)((address - column_address) / element_size);
        return NOT_FINITE;
    }
    return ALL_FINITE;
}

static enum finiteness scan_on_host(struct host_scan *scan,
                                    struct non_finite_element *first_element)
{
    size_t size = MIN(scan->end_address - scan->layout.address, MAX_CHUNK_SIZE);
    scan->chunk = calloc(1, size + sizeof(uint64_t));
    enum finiteness finiteness = scan->chunk ? ALL_FINITE : FINITENESS_UNKNOWN;
    for (uint64_t batch_index = 0; !finiteness && batch_index < scan->layout.batch_count;
         batch_index++) {
        for (uint64_t column = 0; !finiteness && column < scan->layout.column_count; column++) {
            *first_element = (struct non_finite_element){.column = (int64_t)column,
                                                         .batch_index = (int64_t)batch_index};
            finiteness = scan_column(scan, first_element);
        }
    }
    free(scan->chunk);
    return finiteness;
}

static enum finiteness scan_strided_batch(const struct call *call,
                                          const struct operand_region *region, uint64_t address,
                                          int64_t batch_count,
                                          struct non_finite_element *first_element)
{
    const struct call_operand *operand = &region->operand;
    const struct non_finite_encoding *encoding = &non_finite_encodings[operand->element.format];
    uint64_t element_size = operand->element.bit_count / 8;
    /* Even with a negative increment, the address is that of the lowest element. */
    uint64_t ld = operand->ld < 0 ? -(uint64_t)operand->ld : (uint64_t)operand->ld;
    double extent = ((double)(batch_count - 1) * (double)operand->stride +
                     (double)(operand->columns - 1) * (double)ld + (double)operand->rows) *
                    (double)element_size;
    bool overlaps_itself = operand->columns > 1 && ld < (uint64_t)operand->rows;
    if (extent > MAX_EXTENT || address + (uint64_t)extent < address ||
        (overlaps_itself && !operand->spec->is_vector))
        return FINITENESS_UNKNOWN;
    struct host_scan scan = {
        .call = call,
        .region = region,
        .layout = {.address = address,
                   .value_size = element_size >> operand->element.is_complex,
                   .non_finite_mask = encoding->infinity ? encoding->infinity : encoding->nan,
                   .column_length = (uint64_t)operand->rows << operand->element.is_complex,
                   .column_count = ld ? operand->columns : 1,
                   .batch_count = batch_count,
                   .column_stride = ld * element_size,
                   .batch_stride = operand->stride * element_size},
        .end_address = address + (uint64_t)extent,
    };
    return extent >= MIN_DEVICE_SCAN_SIZE &&
                   device_scan_is_all_finite(call, scan.layout, scan.end_address)
               ? ALL_FINITE
               : scan_on_host(&scan, first_element);
}

static enum finiteness scan_each_matrix(const struct call *call,
                                        const struct operand_region *region,
                                        struct non_finite_element *first_element)
{
    const struct call_operand *operand = &region->operand;
    uint64_t pointers[POINTERS_PER_READ] = {};
    enum finiteness finiteness = ALL_FINITE;
    for (int64_t batch_index = 0; !finiteness && batch_index < operand->batch_count;
         batch_index++) {
        if (region->is_pointer_array && batch_index % POINTERS_PER_READ == 0 &&
            !stream_memory_read(call, pointers, operand->address + batch_index * sizeof *pointers,
                                MIN(operand->batch_count - batch_index, POINTERS_PER_READ) *
                                    sizeof *pointers))
            return FINITENESS_UNKNOWN;
        uint64_t offset =
            (uint64_t)batch_index * operand->stride * (operand->element.bit_count / 8);
        uint64_t address = region->is_pointer_array ? pointers[batch_index % POINTERS_PER_READ]
                                                    : operand->address + offset;
        finiteness = scan_strided_batch(call, region, address, 1, first_element);
        first_element->batch_index = batch_index;
    }
    return finiteness;
}

enum finiteness host_scan_find_non_finite(const struct call *call,
                                          const struct operand_region *region,
                                          struct non_finite_element *first_element)
{
    const struct call_operand *operand = &region->operand;
    if (operand->element.format == FLOAT_FORMAT_OTHER) /* integers, and 4-bit and 6-bit formats */
        return operand->element.bit_count ? ALL_FINITE : FINITENESS_UNKNOWN;
    if (region->is_pointer_array || operand->stride < 0)
        return scan_each_matrix(call, region, first_element);
    int64_t batch_count = operand->stride ? operand->batch_count : 1;
    enum finiteness finiteness =
        scan_strided_batch(call, region, operand->address, batch_count, first_element);
    /* The stride may be the distance between two allocations, which one memcpy cannot cover. */
    return finiteness == FINITENESS_UNKNOWN && batch_count > 1
               ? scan_each_matrix(call, region, first_element)
               : finiteness;
}
