/* The list command. */
#include <stdio.h>

#include "tools/cmd/commands.h"
#include "tools/cmd/options.h"
#include "tools/common/message.h"
#include "tools/elf/standin_exports.h"
#include "tools/format/values.h"

static const struct command_usage usage = {
    .name = "list",
    .operands = "[SELECTOR]",
    .summary =
        "Lists the functions that SELECTOR matches, each with its parameters, its class, its\n"
        "default injected status, its other faults (delay= applies to all), and whether the CPU\n"
        "stand-in implements it.\n\n"
        "A selector is a comma-separated list of names, globs and classes; a leading ! excludes.\n"
        "The classes are @matmul, @solver, @compute, @transfer and @setup.",
    .examples = "Examples:\n"
                "  blastrace list cublasSgemm\n"
                "  blastrace list '@solver,!cusolverDnX*'\n"};

static void print_function(const struct api_function *function)
{
    const struct api_layout *layout = function->layout;
    if (function->category == CATEGORY_PRIVATE) {
        printf("%s  no public prototype: counted only\n", function->name);
        return;
    }
    g_autoptr(GString) line = g_string_new(function->name);
    g_string_append_c(line, '(');
    for (unsigned i = 0; i < layout->argument_count; i++)
        if (!layout->fields[i].is_imaginary)
            g_string_append_printf(line, "%s%s", i ? ", " : "", layout->fields[i].name);
    g_string_append_c(line, ')');
    size_t prototype_length = line->len;
    for (unsigned i = layout->argument_count; i < layout->field_count; i++)
        if (layout->fields[i].role > ROLE_OUTPUT)
            g_string_append_printf(line, "%s%s", line->len > prototype_length ? ", " : " {",
                                   layout->fields[i].name);
    g_string_append_printf(line, "%s  %s  ", line->len > prototype_length ? "}" : "",
                           selector_get_class_name(function));
    if (function->error_channel == ERROR_CHANNEL_NONE)
        g_string_append(line, "cannot fail");
    else
        append_status(g_string_append(line, "error="), function, function->default_failure_status);
    if (function->error_channel == ERROR_CHANNEL_LEGACY)
        g_string_append(line, " through cublasGetError");
    if (layout->key_indexes[KEY_DEV_INFO] >= 0)
        g_string_append(line, "  info=");
    if (rule_can_poison(function))
        g_string_append(line, "  poison=");
    if (standin_implements_function(function))
        g_string_append(line, "  stand-in");
    puts(line->str);
}

int cmd_list(char **argv)
{
    g_auto(GStrv) selectors = options_parse(&usage, argv, NO_OPTIONS, nullptr);
    if (!selectors)
        return EXIT_BAD_INPUT;
    g_autofree char *selector_text = *selectors ? g_strjoinv(",", selectors) : g_strdup("*");
    struct selector selector;
    if (!options_parse_selector("selector", selector_text,
                                &(struct field_schema){.has_outputs = true}, &selector)) {
        selector_clear(&selector);
        return EXIT_BAD_INPUT;
    }
    for (unsigned id = 0; id < API_FUNCTION_COUNT; id++)
        if (function_set_contains(&selector.may_match, id))
            print_function(&api_functions[id]);
    selector_clear(&selector);
    return options_flush_stdout();
}
