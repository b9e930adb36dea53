/* Arithmetic expressions over a call's fields, which the generator compiles from its tables. */
#pragma once

#include "trace/api/call.h"

/* A formula is an array of these in postfix order, terminated by TERM_END. */
enum formula_term {
    TERM_END,
    TERM_ADD,
    TERM_SUBTRACT,
    TERM_MULTIPLY,
    TERM_DIVIDE,
    TERM_MIN,
    TERM_MAX,
    TERM_SELECT,      /* condition ? a : b */
    TERM_NUMBER = 16, /* plus the constant's value */
    TERM_FIELD = 64,  /* plus the field's index */
};

enum { MAX_SIZE_TERMS = 16, MAX_FLOPS_TERMS = 40 };

/*
 * An option field evaluates to 0 for no transpose, left, lower, non-unit or no vectors, and
 * otherwise to 1. Returns NaN if a field of the formula is unread.
 */
double formula_evaluate(const uint8_t *terms, const struct call *call);
/* Returns the field that a formula of the form a or c?a:b selects in call; otherwise -1. */
int formula_get_field_index(const uint8_t *terms, const struct call *call);
