/*
 * Reads the fields of a call that are behind its pointer arguments: handles, descriptors, scalars.
 */
#pragma once

#include "trace/api/call.h"
#include "trace/cuda/real_api.h"

/* Call before the real function. Sets the stream, group sizes and cublasLt descriptor fields. */
void inspect_inputs(struct call *call, const struct real_api *real);
/* Returns the call's stream, or 0 if it has none. */
uint64_t inspect_stream(const struct call *call, const struct real_api *real);
/*
 * Sets the scalars and results in host memory. The call must have succeeded, which proves that they
 * are readable.
 */
void inspect_host_values(struct call *call, const struct real_api *real);
/*
 * Sets all scalars, before or after the call, synchronizing the stream for those in device memory.
 * Returns false if any could not be read.
 */
bool inspect_all_scalars(struct call *call);
/*
 * Returns false for an empty problem, for which a routine returns without dereferencing pointers.
 */
bool inspect_has_work(const struct call *call);
enum { POINTER_MODE_UNKNOWN = 255 };
/* Returns a cublasLtPointerMode_t, which extends cublasPointerMode_t, or POINTER_MODE_UNKNOWN. */
int64_t inspect_pointer_mode(const struct call *call, const struct real_api *real);
/* Returns the cudaDataType of the scalars behind void pointers, or -1 if it is unknown. */
int64_t inspect_scalar_type(const struct call *call);
/*
 * For routines such as dot, whose result is in host or device memory according to the pointer mode.
 */
bool inspect_result_is_on_host(const struct call *call, const struct real_api *real);
/* Whether a cublasLt call has a planar complex matrix (a nonzero PLANE_OFFSET). */
bool inspect_lt_is_planar(const struct call *call, const struct real_api *real);
/* Whether the result of a cublasLt call is a pointer-array batch. */
bool inspect_lt_result_is_pointer_array(const struct call *call, const struct real_api *real);

/* The inputs of cublasLtMatmul other than its matrices, alpha and beta. */
struct lt_epilogue_inputs {
    uint64_t bias;     /* 0 without a bias */
    int32_t bias_type; /* a cudaDataType, or -1 if unknown */
    int64_t bias_stride;
    bool has_other_inputs; /* scale pointers, or the auxiliary input of DGELU */
};

/* Returns false if the call is not to cublasLtMatmul. */
bool inspect_lt_epilogue_inputs(const struct call *call, const struct real_api *real,
                                struct lt_epilogue_inputs *epilogue_inputs);
