/* Appends numbers, enumerators and shapes to a GString. */
#pragma once

#include <glib.h>

#include "tools/read/reader.h"

#define APPEND_LITERAL(text, literal) g_string_append_len(text, "" literal, sizeof(literal) - 1)

/* These avoid printf(), which would dominate the time to print a log of millions of lines. */
void append_unsigned(GString *text, uint64_t number);
void append_signed(GString *text, int64_t number);
void append_hex(GString *text, uint64_t number);
/* Appends number / 10^decimal_count, with exactly decimal_count decimal places. */
void append_fixed_point(GString *text, uint64_t number, unsigned decimal_count);
/* Uses the fewest digits that parse back to the same float or double. */
void append_real(GString *text, enum value_type type, union value value);
/* Rounds to three significant digits: "812 ns", "3.15 us", "1.20 s". */
void append_duration(GString *text, uint64_t duration_ns);

/* Saturates at 2^63, so that append_duration() cannot overflow. */
uint64_t round_to_uint64(double number);
/* Appends a quoted JSON string, or null for nullptr. Caches the result by address, so interned must
 * never change or be freed. */
void append_json_string(GString *text, const char *interned);

/* Appends a number, an address, or an enumerator's name without its prefix. */
void append_value(GString *text, const struct api_field *field, union value value);
/* Appends a name such as "SUCCESS" or "NEVER_RETURNED", or the number if it has no name. */
void append_status(GString *text, const struct api_function *function, int32_t status);
/* Appends, for example, "m=64 n=64 k=64 transa=N transb=T". */
void append_shape(GString *text, const struct call *call);
/* Appends "devInfo=3", or "devInfo[7]=3" with the batch index. */
void append_dev_info(GString *text, const struct traced_call *traced);
