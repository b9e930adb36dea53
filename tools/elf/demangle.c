/* Shortens demangled C++ names, and matches globs against them. */
#include "tools/elf/demangle.h"

#include <fnmatch.h>
#include <glib.h>
#include <stdlib.h>
#include <string.h>

/* Defined in libstdc++, whose <cxxabi.h> is not valid C. */
char *cxa_demangle(const char *name, char *buffer, size_t *size,
                   int *status) __asm__("__cxa_demangle");

/* Returns the character after the bracket that matches the one at `opening`, or nullptr. */
static const char *skip_brackets(const char *opening)
{
    static const char pairs[] = "<>(){}[]";
    char closing = strchr(pairs, *opening)[1];
    int depth = 0;
    int parenthesis_depth = 0; /* inside parentheses, < and > may be comparisons */
    for (const char *c = opening; *c; c++) {
        parenthesis_depth += *opening == '<' ? (*c == '(') - (*c == ')') : 0;
        depth += parenthesis_depth ? 0 : (*c == *opening) - (*c == closing);
        if (depth == 0)
            return c + 1;
    }
    return nullptr;
}

/* Returns the end of an identifier, an operator name, a bracketed group or one other character. */
static const char *skip_token(const char *token)
{
    const char *end = token;
    while (g_ascii_isalnum(*end) || *end == '_')
        end++;
    if (end - token == strlen("operator") && g_str_has_prefix(token, "operator")) {
        end += g_str_has_prefix(end, "()") ? 2 : strspn(end, "<>=!+-*/%&|^~[],");
        return end + (*end == ' ');
    }
    const char *bracket_end = *token && strchr("<({[", *token) ? skip_brackets(token) : nullptr;
    return bracket_end ? bracket_end : MAX(end, token + 1);
}

char *cpp_name_demangle(const char *symbol)
{
    char *demangled =
        g_str_has_prefix(symbol, "_Z") ? cxa_demangle(symbol, nullptr, nullptr, nullptr) : nullptr;
    if (!demangled)
        return g_strndup(symbol, strcspn(symbol, ".@"));
    GString *name = g_string_new(nullptr);
    for (const char *token = demangled, *end; *token; token = end) {
        end = skip_token(token);
        if (*token == '(' && !g_str_has_prefix(token, "(anonymous namespace)")) {
            if (g_str_has_suffix(name->str, "decltype "))
                continue;
            /* Skip parameters and qualifiers. The name continues if it is the scope of a lambda. */
            if (!(end = strstr(end, "::")))
                break;
        } else if (*token == ' ' && strcmp(name->str, "decltype") != 0) {
            g_string_truncate(name, 0); /* discard the return type */
        } else if (g_str_has_prefix(token, "{lambda(") && memchr(token, '#', end - token)) {
            const char *number = memrchr(token, '#', end - token);
            g_string_append_len(g_string_append(name, "{lambda"), number, end - number);
        } else {
            g_string_append_len(name, token, end - token);
        }
    }
    free(demangled);
    return g_string_free(name, FALSE);
}

/* Also strips ABI tags, and everything from the first lambda on. */
static char *strip_template_arguments(const char *name)
{
    GString *stripped = g_string_new(nullptr);
    for (const char *token = name, *end;
         *token && !g_str_has_prefix(token, "::{lambda") && !g_str_has_prefix(token, "::$_");
         token = end) {
        end = skip_token(token);
        if (*token != '<' && !g_str_has_prefix(token, "[abi:"))
            g_string_append_len(stripped, token, end - token);
    }
    return g_string_free(stripped, FALSE);
}

static bool matches_in_any_scope(const char *glob, const char *name)
{
    bool matches = fnmatch(glob, name, FNM_CASEFOLD) == 0;
    for (const char *token = name; *token && !matches; token = skip_token(token))
        matches = g_str_has_prefix(token, "::") && fnmatch(glob, token + 2, FNM_CASEFOLD) == 0;
    return matches;
}

bool cpp_name_matches(const char *glob, const char *name)
{
    g_autofree char *stripped = strip_template_arguments(name);
    return matches_in_any_scope(glob, name) || matches_in_any_scope(glob, stripped);
}
