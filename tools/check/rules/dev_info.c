/* Explains a nonzero devInfo, according to NVIDIA's and LAPACK's documentation. */
#include <inttypes.h>

#include "tools/check/rules/rules.h"
#include "tools/format/values.h"
#include "trace/api/operands.h"

#define NOT_DEFINITE_REMEDY                                                                        \
    "Check the matrix for NaN, and check that uplo selects the triangle that holds the data. If "  \
    "rounding is the cause, add a small value to the diagonal or use double precision."
#define SINGULAR_REMEDY                                                                            \
    "Check for a zero or duplicate row or column. If the matrix can be singular, use an SVD."
#define NO_CONVERGENCE_REMEDY "Check the matrix for NaN and Inf."
#define JACOBI_REMEDY                                                                              \
    "Check the matrix for NaN and Inf, or increase the maximum sweeps or the tolerance."

/* The meaning of devInfo > 0. The text is prefix, then the number and suffix if there is one. */
struct dev_info_meaning {
    const char *function_globs; /* separated by spaces */
    const char *prefix;
    const char *suffix;
    const char *remedy;
};

/* The first match applies. */
static const struct dev_info_meaning meanings[] = {
    {"*otrf*", "the leading minor of order ", " is not positive definite", NOT_DEFINITE_REMEDY},
    {"*potri*", "the matrix is singular: element ", " of the factor's diagonal is 0",
     SINGULAR_REMEDY},
    {"*trtri*", "the matrix is singular: element ", " of its diagonal is 0", SINGULAR_REMEDY},
    {"*sytr* *hetr*", "the matrix is singular: element ", " of D's diagonal is 0", SINGULAR_REMEDY},
    {"*etrf* *getri* *matinv* *gesv", "the matrix is singular: element ", " of U's diagonal is 0",
     SINGULAR_REMEDY},
    {"*gels*", "the matrix is rank deficient: element ", " of R's diagonal is 0", SINGULAR_REMEDY},
    {"*vdj* *vj*", "the Jacobi method did not converge", nullptr, JACOBI_REMEDY},
    {"*esvd", "the iteration did not converge: ", " of the superdiagonals did not reach 0",
     NO_CONVERGENCE_REMEDY},
    {"*svd* *ev* *gv* *stedc *polar", "the iteration did not converge", nullptr,
     NO_CONVERGENCE_REMEDY},
    {"*", "the routine's documentation does not define that value", nullptr,
     "Check that nothing else writes to devInfo."},
};

static const struct dev_info_meaning b_not_definite_meaning = {
    "*sygv* *hegv*", "B's leading minor of order ", " is not positive definite",
    NOT_DEFINITE_REMEDY};

static bool applies_to_function(const struct dev_info_meaning *meaning,
                                const struct api_function *function)
{
    g_auto(GStrv) globs = g_strsplit(meaning->function_globs, " ", -1);
    for (char **glob = globs; *glob; glob++)
        if (g_pattern_match_simple(*glob, function->name))
            return true;
    return false;
}

/* Stores the number that belongs in the meaning's text in *number. */
static const struct dev_info_meaning *find_meaning(const struct traced_call *traced,
                                                   int64_t *number)
{
    const struct api_function *function = traced->call.function;
    int64_t n = MAX(call_get_integer(&traced->call, KEY_N, INT32_MAX), 0);
    *number = traced->dev_info;
    /* For B's minor of order i, sygvj sets i and the others n + i. sygvj's n + 1 is no convergence.
     */
    bool is_jacobi = g_str_has_suffix(function->name, "j");
    if (applies_to_function(&b_not_definite_meaning, function) &&
        (is_jacobi ? *number <= n : *number > n)) {
        *number -= is_jacobi ? 0 : n;
        return &b_not_definite_meaning;
    }
    const struct dev_info_meaning *meaning = meanings;
    while (!applies_to_function(meaning, function))
        meaning++;
    return meaning;
}

static void explain_numerical_failure(struct rule_context *context,
                                      const struct traced_call *traced, const char *dev_info_text)
{
    int64_t number = 0;
    const struct dev_info_meaning *meaning = find_meaning(traced, &number);
    g_autoptr(GString) explanation = g_string_new(meaning->prefix);
    if (meaning->suffix)
        g_string_append_printf(explanation, "%" PRId64 "%s", number, meaning->suffix);
    /* If the routine cannot fail numerically, the value may predate the call. */
    bool is_error = api_get_routine(traced->call.function)->can_fail_numerically;
    finding_set_add(context->findings, traced,
                    DIAGNOSTIC("dev_info", is_error ? SEVERITY_ERROR : SEVERITY_WARNING,
                               meaning->remedy, .variant = (uintptr_t)meaning),
                    "The call returned SUCCESS with %s: %s.", dev_info_text, explanation->str);
}

void dev_info_explain_failure(struct rule_context *context, const struct traced_call *traced)
{
    g_autoptr(GString) dev_info_text = g_string_new(nullptr);
    append_dev_info(dev_info_text, traced);
    if (traced->call.injected)
        finding_set_add(
            context->findings, traced, DIAGNOSTIC("injected", SEVERITY_WARNING, INJECTED_REMEDY),
            "The call has %s, and a rule injected a fault into it.", dev_info_text->str);
    else if (traced->dev_info > 0)
        explain_numerical_failure(context, traced, dev_info_text->str);
    else if (!arguments_explain_failure(context, traced))
        finding_set_add(
            context->findings, traced,
            DIAGNOSTIC("dev_info", SEVERITY_ERROR, "`blastrace log --failed` shows its arguments."),
            "The call returned SUCCESS with %s: argument %" PRId64
            " is invalid, not counting the handle.",
            dev_info_text->str, -(int64_t)traced->dev_info);
}
