/* The kinds of parameter in arguments.txt. It has no dependencies, as the stand-in includes it. */
#pragma once

#include <stdint.h>

enum parameter_kind {
    PARAMETER_UNRESTRICTED,
    PARAMETER_SIZE,
    PARAMETER_INCREMENT,
    PARAMETER_POSITIVE,
    PARAMETER_OPTION,
    PARAMETER_NULLABLE_IF,
};

/* Whether value is in the kind's range. True for the kinds that are not numeric. */
static inline bool parameter_kind_accepts(enum parameter_kind kind, int64_t value)
{
    switch (kind) {
    case PARAMETER_SIZE:
        return value >= 0;
    case PARAMETER_INCREMENT:
        return value != 0;
    case PARAMETER_POSITIVE:
        return value > 0;
    default:
        return true;
    }
}
