/*
 * An NVTX injection library. Each program and library has its own copy of NVTX, which at its first
 * use opens the library in NVTX_INJECTION64_PATH and lets it fill in a table of callbacks.
 */
#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "trace/base/attributes.h"
#include "trace/base/errno_guard.h"
#include "trace/events/nvtx_ranges.h"
#include "trace/loader/loaded_objects.h"

enum { BUCKET_COUNT = 4096, MAX_INTERNED_BYTES = 16 * 1024 * 1024, MAX_UTF8_BYTES = 4 };

struct interned_string {
    struct interned_string *next;
    char text[];
};

/* Returns the unique copy of `text`, which is the handle of a domain or a registered string. */
static void *intern_string(const char *text)
{
    static struct interned_string *_Atomic buckets[BUCKET_COUNT];
    static _Atomic size_t interned_bytes;
    size_t length = 0;
    size_t hash = 0;
    for (; length < NVTX_RANGE_NAME_SIZE - 1 && text[length]; length++)
        hash = hash * 31 + (unsigned char)text[length];
    struct interned_string *_Atomic *bucket = &buckets[hash % BUCKET_COUNT];
    for (;;) { /* lock-free, because a fork could leave a lock held */
        struct interned_string *first = *bucket;
        for (struct interned_string *entry = first; entry; entry = entry->next)
            if (strncmp(entry->text, text, NVTX_RANGE_NAME_SIZE - 1) == 0)
                return entry->text;
        PRESERVE_ERRNO();
        size_t size = sizeof *first + length + 1;
        bool is_within_limit = atomic_fetch_add(&interned_bytes, size) < MAX_INTERNED_BYTES;
        struct interned_string *added = is_within_limit ? calloc(1, size) : nullptr;
        if (!added)
            return "(others)";
        added->next = first;
        memcpy(added->text, text, length);
        if (atomic_compare_exchange_strong(bucket, &first, added))
            return added->text;
        free(added);
    }
}

static const char *replace_null(const char *text)
{
    return text ? text : "";
}

/* Unlike wcstombs, does not depend on the program's locale. Truncates to fit `buffer`. */
static const char *encode_utf8(const wchar_t *text, char buffer[NVTX_RANGE_NAME_SIZE])
{
    char *end = buffer;
    for (; text && *text && end + MAX_UTF8_BYTES < buffer + NVTX_RANGE_NAME_SIZE; text++) {
        uint32_t code_point = (uint32_t)*text <= 0x10ffff ? (uint32_t)*text : '?';
        int continuation_count =
            (code_point >= 0x80) + (code_point >= 0x800) + (code_point >= 0x10000);
        *end++ = (char)(continuation_count
                            ? 0xff80 >> continuation_count | code_point >> 6 * continuation_count
                            : code_point);
        while (continuation_count-- > 0)
            *end++ = (char)(0x80 | (code_point >> 6 * continuation_count & 0x3f));
    }
    *end = '\0';
    return buffer;
}

static const char *get_message(const nvtxEventAttributes_t *attributes,
                               char buffer[NVTX_RANGE_NAME_SIZE])
{
    switch (attributes ? attributes->messageType : NVTX_MESSAGE_UNKNOWN) {
    case NVTX_MESSAGE_TYPE_ASCII:
        return replace_null(attributes->message.ascii);
    case NVTX_MESSAGE_TYPE_UNICODE:
        return encode_utf8(attributes->message.unicode, buffer);
    case NVTX_MESSAGE_TYPE_REGISTERED:
        return replace_null((const char *)attributes->message.registered);
    default:
        return "";
    }
}

/* Push and pop return the same value as with no tool attached, instead of the depth. */
static int push_range(nvtxDomainHandle_t domain, const char *name)
{
    nvtx_ranges_push(domain, name);
    return NVTX_NO_PUSH_POP_TRACKING;
}

static int on_DomainRangePop(nvtxDomainHandle_t domain)
{
    nvtx_ranges_pop(domain);
    return NVTX_NO_PUSH_POP_TRACKING;
}

static int on_RangePop(void)
{
    return on_DomainRangePop(nullptr);
}

static int on_DomainRangePushEx(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *attributes)
{
    char buffer[NVTX_RANGE_NAME_SIZE];
    return push_range(domain, get_message(attributes, buffer));
}

static int on_RangePushEx(const nvtxEventAttributes_t *attributes)
{
    return on_DomainRangePushEx(nullptr, attributes);
}

static int on_RangePushA(const char *name)
{
    return push_range(nullptr, replace_null(name));
}

static int on_RangePushW(const wchar_t *name)
{
    char buffer[NVTX_RANGE_NAME_SIZE];
    return push_range(nullptr, encode_utf8(name, buffer));
}

static nvtxRangeId_t on_RangeStartEx(const nvtxEventAttributes_t *attributes)
{
    char buffer[NVTX_RANGE_NAME_SIZE];
    return nvtx_ranges_start(get_message(attributes, buffer));
}

static nvtxRangeId_t on_RangeStartA(const char *name)
{
    return nvtx_ranges_start(replace_null(name));
}

static nvtxRangeId_t on_RangeStartW(const wchar_t *name)
{
    char buffer[NVTX_RANGE_NAME_SIZE];
    return nvtx_ranges_start(encode_utf8(name, buffer));
}

static nvtxRangeId_t on_DomainRangeStartEx(nvtxDomainHandle_t,
                                           const nvtxEventAttributes_t *attributes)
{
    return on_RangeStartEx(attributes);
}

static void on_RangeEnd(nvtxRangeId_t id)
{
    nvtx_ranges_end(id);
}

static void on_DomainRangeEnd(nvtxDomainHandle_t, nvtxRangeId_t id)
{
    nvtx_ranges_end(id);
}

static nvtxDomainHandle_t on_DomainCreateA(const char *name)
{
    return intern_string(replace_null(name));
}

static nvtxDomainHandle_t on_DomainCreateW(const wchar_t *name)
{
    char buffer[NVTX_RANGE_NAME_SIZE];
    return intern_string(encode_utf8(name, buffer));
}

static nvtxStringHandle_t on_DomainRegisterStringA(nvtxDomainHandle_t, const char *text)
{
    return intern_string(replace_null(text));
}

static nvtxStringHandle_t on_DomainRegisterStringW(nvtxDomainHandle_t, const wchar_t *text)
{
    char buffer[NVTX_RANGE_NAME_SIZE];
    return intern_string(encode_utf8(text, buffer));
}

static void set_callback(const NvtxExportTableCallbacks *callbacks, NvtxCallbackModule module,
                         unsigned id, NvtxFunctionPointer function)
{
    NvtxFunctionTable table = nullptr;
    unsigned size = 0;
    if (callbacks->GetModuleFunctionTable(module, &table, &size) && id < size && table[id])
        *table[id] = function;
}

/* The compound literal makes the compiler check each callback against NVTX's type for it. */
#define SUBSCRIBE(module, name)                                                                    \
    set_callback(callbacks, NVTX_CB_MODULE_##module, NVTX_CBID_##module##_##name,                  \
                 (NvtxFunctionPointer)(nvtx##name##_impl_fntype){on_##name})

/* NVTX functions that get no callback do nothing, as with no tool attached. */
EXPORTED int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_table)
{
    /* Ignores the range that cuBLAS and cuSOLVER can put around each call, which is redundant. */
    struct loaded_object owner;
    if (loaded_objects_find_by_address((uintptr_t)get_table, &owner) &&
        loaded_object_is_traced_library(&owner))
        return 1;
    const NvtxExportTableCallbacks *callbacks = get_table(NVTX_ETID_CALLBACKS);
    if (!callbacks)
        return 0;
    SUBSCRIBE(CORE, RangePushA);
    SUBSCRIBE(CORE, RangePushW);
    SUBSCRIBE(CORE, RangePushEx);
    SUBSCRIBE(CORE, RangePop);
    SUBSCRIBE(CORE, RangeStartA);
    SUBSCRIBE(CORE, RangeStartW);
    SUBSCRIBE(CORE, RangeStartEx);
    SUBSCRIBE(CORE, RangeEnd);
    SUBSCRIBE(CORE2, DomainRangePushEx);
    SUBSCRIBE(CORE2, DomainRangePop);
    SUBSCRIBE(CORE2, DomainRangeStartEx);
    SUBSCRIBE(CORE2, DomainRangeEnd);
    SUBSCRIBE(CORE2, DomainCreateA);
    SUBSCRIBE(CORE2, DomainCreateW);
    SUBSCRIBE(CORE2, DomainRegisterStringA);
    SUBSCRIBE(CORE2, DomainRegisterStringW);
    return 1;
}
