/* The table of cuBLAS and cuSOLVER functions, which generator/ emits at build time. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "api_ids.h"
#include "trace/api/value.h"

enum api_library { LIBRARY_CUBLAS, LIBRARY_CUBLASLT, LIBRARY_CUSOLVER, LIBRARY_COUNT };

/* The supported releases are CUDA 12 and CUDA 13. */
enum { API_RELEASE_COUNT = 2, API_SONAME_SIZE = 24 };

/* The categories up to CATEGORY_TRANSFER submit work to the GPU. */
enum api_category {
    CATEGORY_MATMUL,
    CATEGORY_SOLVER,
    CATEGORY_COMPUTE, /* all other arithmetic */
    CATEGORY_TRANSFER,
    CATEGORY_SETUP,
    CATEGORY_DESCRIPTOR, /* creates, configures or destroys a cublasLt descriptor */
    CATEGORY_PRIVATE,    /* exported, but declared in no public header */
};

/* How a function reports failure to its caller. */
enum api_error_channel {
    ERROR_CHANNEL_NONE,
    ERROR_CHANNEL_STATUS, /* the return value */
    ERROR_CHANNEL_LEGACY, /* the next cublasGetError */
};

/* The source of a field's value. */
enum api_field_role {
    ROLE_ARGUMENT,
    ROLE_RETURN_VALUE,
    /* The value that the argument at source_index points to. */
    ROLE_SCALAR, /* an input, in host or device memory according to the pointer mode */
    ROLE_RESULT, /* an output, in host or device memory according to the pointer mode */
    ROLE_OUTPUT, /* an output that is always in host memory */
    /* An attribute of the cublasLt descriptor at source_index. */
    ROLE_MATMUL_DESC,
    ROLE_MATRIX_TRANSFORM_DESC,
    ROLE_MATRIX_LAYOUT,
    ROLE_ALGO_CONFIG,
    ROLE_MATMUL_SIZE, /* m, n or k, derived from the matrix layouts */
    ROLE_GROUP_SIZE,  /* m, n or k of the first group, from the array at source_index */
};

/* The in-memory type of a pointee, if it differs from the field's type. */
enum api_storage_format {
    STORED_AS_NONE, /* no conversion: the field's own type */
    STORED_AS_HALF,
    STORED_AS_NAMED_TYPE, /* the cudaDataType that another field of the call holds */
};

/* Fields that have the same meaning in every function, whatever their parameter name. */
enum api_field_key {
    KEY_HANDLE,
    KEY_STREAM,
    KEY_M,
    KEY_N,
    KEY_K,
    KEY_BATCH_COUNT,
    KEY_INCX,
    KEY_INCY,
    KEY_TRANSA,
    KEY_A_ROWS,
    KEY_A_COLS,
    KEY_C_ROWS,
    KEY_C_COLS,
    KEY_C_TYPE,
    KEY_POINTER_MODE,
    KEY_SCALAR_TYPE,
    KEY_COMPUTE_TYPE,
    KEY_BETA, /* the value, not the address */
    KEY_RETURN_VALUE,
    KEY_DEV_INFO,
    KEY_COUNT,
};

/* One enumerator of one of NVIDIA's enumerations. */
struct api_label {
    const char *name;
    int32_t value;
};

struct api_enum {
    const char *name;
    const struct api_label *labels;
    size_t label_count;
};

enum { MAX_CALL_FIELDS = 64, API_FIELD_NAME_SIZE = 40, MAX_SHAPE_FIELDS = 12 };
static_assert((int)API_LARGEST_FIELD_COUNT <= (int)MAX_CALL_FIELDS,
              "call.unread_mask has one bit for each field");
static_assert((int)API_LONGEST_FIELD_NAME < (int)API_FIELD_NAME_SIZE,
              "a field name would be truncated");

/* Contains no pointers, because each one would cost every preloaded process a relocation. */
struct api_field {
    char name[API_FIELD_NAME_SIZE];
    uint8_t type;         /* enum value_type */
    uint8_t role;         /* enum api_field_role */
    uint8_t enum_id;      /* enum api_enum_id */
    uint8_t stored_as;    /* enum api_storage_format */
    uint8_t source_index; /* the argument that the value is derived from */
    uint8_t attribute;    /* NVIDIA's attribute number, for a descriptor's field */
    bool is_imaginary;    /* the imaginary part of the previous field */
};

/* The fields of a call: the arguments, then derived values. Functions may share a layout. */
struct api_layout {
    uint8_t field_count;
    uint8_t argument_count;
    int8_t key_indexes[KEY_COUNT];          /* each key's field index, or -1 */
    int8_t shape_indexes[MAX_SHAPE_FIELDS]; /* the fields that define a shape; ends with -1 */
    struct api_field fields[];
};

struct api_function {
    const char *name;
    const struct api_layout *layout;
    uint16_t id;           /* enum api_id; API_FUNCTION_COUNT if only a trace describes it */
    uint8_t library;       /* enum api_library */
    uint8_t category;      /* enum api_category */
    uint8_t error_channel; /* enum api_error_channel */
    uint8_t default_failure_status; /* injected by a rule that names no status */
    bool is_xt;                     /* cublasXt has its own handle type, threads and streams */
};

/* Sorted by name. */
extern const struct api_function api_functions[API_FUNCTION_COUNT];
extern const struct api_enum api_enums[API_ENUM_COUNT];
/* A library's soname is also the version of its symbols. */
extern const char api_sonames[LIBRARY_COUNT][API_RELEASE_COUNT][API_SONAME_SIZE];
/* Identifies the table: two builds agree on function ids and layouts if their checksums match. */
extern const uint32_t api_checksum;

/* Returns nullptr if the table has no such symbol. */
const struct api_function *api_find_function(const char *symbol);
/*
 * names is one field name, or several alternatives that spaces separate. Returns the index of the
 * first that the layout has, or -1. Case-sensitive, because some functions have both P and p.
 */
int api_find_field(const struct api_layout *layout, const char *names);
/* Returns the index of the field that holds what the argument points to, or -1. */
int api_find_pointee_field(const struct api_layout *layout, int argument_index);
/* Whether symbol starts with cublas or cusolverDn. It need not be in the table. */
bool api_has_prefix(const char *symbol);
/*
 * Returns why a reference to symbol@version does not bind to the preload, or nullptr if it does.
 * version is nullptr for an unversioned reference.
 */
const char *api_get_unsupported_reason(const char *symbol, const char *version);
/* Arguments: the calling object, the symbol, " in " and the version (or "" twice), the reason. */
#define API_UNTRACED_CALL_FORMAT "%s calls %s%s%s, which is not traced because %s."
/* Returns nullptr if the enumeration has no label for value. */
const char *api_get_label(enum api_enum_id enum_id, int64_t value);
enum api_enum_id api_get_status_enum(const struct api_function *function);
/* Skips the enumeration's common prefix: T for CUBLAS_OP_T. Returns a pointer into label. */
const char *api_get_short_label(enum api_enum_id enum_id, const char *label);
/* Returns the LTTng provider of the function's event. */
const char *api_get_provider_name(const struct api_function *function);

/* Whether the field holds the value that an argument points to. */
static inline bool api_field_is_pointee(const struct api_field *field)
{
    return field->role >= ROLE_SCALAR && field->role <= ROLE_OUTPUT;
}

/* Whether the CUDA driver is initialized after a successful call. */
static inline bool api_initializes_cuda(const struct api_function *function)
{
    enum api_id id = function->id;
    return id == API_cublasCreate_v2 || id == API_cublasInit || id == API_cublasAlloc ||
           id == API_cublasLtCreate || id == API_cublasXtCreate || id == API_cusolverDnCreate;
}

/* Whether it releases what an api_initializes_cuda() function acquired. Most wait for the GPU. */
static inline bool api_is_cleanup(const struct api_function *function)
{
    enum api_id id = function->id;
    return id == API_cublasDestroy_v2 || id == API_cublasShutdown || id == API_cublasFree ||
           id == API_cublasLtDestroy || id == API_cublasXtDestroy || id == API_cusolverDnDestroy;
}

static inline bool api_uses_gpu(const struct api_function *function)
{
    return function->category <= CATEGORY_TRANSFER;
}
