/* Translates each call program to a C function, after the embedded helpers. */
#include "tools/replay/emit_c.h"

#include "tools/format/values.h"
#include "tools/format/warnings.h"
#include "tools/replay/c_literal.h"
#include "tools/replay/call_program.h"
#include "tools/replay/labels.h"
#include "tools/replay/measure.h"
#include "trace/api/operands.h"

/* These are C11, so that the emitted program builds with any CUDA host compiler. */
static const char algorithm_source[] = {
#embed "embedded/algorithm.h" suffix(, 0)
};
static const char arrays_source[] = {
#embed "embedded/arrays.h" suffix(, 0)
};
static const char timing_source[] = {
#embed "embedded/timing.h" suffix(, 0)
};

struct c_emitter {
    GString *prototypes;
    GString *functions;
    bool is_declared[API_FUNCTION_COUNT];
    bool uses_library[LIBRARY_COUNT];
};

/* All text from a trace must pass through here. The result cannot end a comment or a string. */
static void append_sanitized(GString *out, const char *text)
{
    for (; *text; text++)
        g_string_append_c(out,
                          g_ascii_isalnum(*text) || strchr(" _-+=.,:;%()'`", *text) ? *text : '_');
}

/* cublas.h conflicts with cublas_v2.h, and the 16-bit functions are declared only for C++. */
static bool needs_prototype(const struct api_function *function)
{
    const struct api_routine *routine = api_get_routine(function);
    bool has_16_bit_operand = false;
    for (unsigned i = 0; i < routine->operand_count; i++)
        has_16_bit_operand |=
            element_type_from_cuda_type(routine->operands[i].fixed_type).bit_count == 16;
    return has_16_bit_operand || function->error_channel == ERROR_CHANNEL_LEGACY ||
           function->id == API_cublasInit || function->id == API_cublasGetError;
}

static bool is_complex_argument(const struct api_layout *layout, int index)
{
    return index + 1 < layout->argument_count && layout->fields[index + 1].is_imaginary;
}

static void append_prototype(struct c_emitter *emitter, const struct api_function *function)
{
    static const char *const c_types[] = {"char",         "uint8_t", "int",
                                          "unsigned",     "int64_t", "uint64_t",
                                          "const void *", "float",   "double"};
    const struct api_layout *layout = function->layout;
    GString *out = emitter->prototypes;
    g_string_append_printf(out, "%s exported_%s(%s",
                           function->error_channel == ERROR_CHANNEL_LEGACY ? "void" : "int",
                           function->name, layout->argument_count ? "" : "void");
    for (int i = 0; i < layout->argument_count; i += 1 + is_complex_argument(layout, i)) {
        enum value_type type = layout->fields[i].type;
        const char *complex_type = type == TYPE_FLOAT ? "cuComplex" : "cuDoubleComplex";
        g_string_append_printf(out, "%s%s", i ? ", " : "",
                               is_complex_argument(layout, i) ? complex_type : c_types[type]);
    }
    g_string_append_printf(out, ") __asm__(\"%s\");\n", function->name);
    emitter->is_declared[function->id] = true;
}

static void append_constant(GString *out, const struct api_field *field, union value value)
{
    const char *label = field && field->enum_id ? api_get_label(field->enum_id, value.i) : nullptr;
    enum value_type type = field ? field->type : TYPE_INT64;
    if (label)
        g_string_append_printf(out, type == TYPE_CHAR ? "'%s'" : "%s", label);
    else if (type == TYPE_FLOAT || type == TYPE_DOUBLE)
        append_c_real(out, type, type == TYPE_FLOAT ? value.f32 : value.f64);
    else if (type == TYPE_ADDRESS)
        g_string_append(out, "NULL");
    else
        append_signed(out, value.i);
}

static void append_argument(GString *out, const struct api_field *field,
                            const struct step_argument *argument)
{
    const struct program_variable *variable = argument->variable;
    if (!variable)
        append_constant(out, field, argument->value);
    else if (!variable->name)
        g_string_append_printf(out, "&(%s){%s}", variable->c_type, variable->c_initializer);
    else
        g_string_append_printf(out, "%s%s%s", argument->is_address ? "&" : "", variable->name,
                               variable->c_type ? "" : ".pointer");
}

static void append_call(struct c_emitter *emitter, const struct program_step *step)
{
    GString *out = emitter->functions;
    const struct api_function *function = step->function;
    const struct api_layout *layout = function ? function->layout : nullptr;
    bool is_declared_locally = function && needs_prototype(function);
    if (is_declared_locally && !emitter->is_declared[function->id])
        append_prototype(emitter, function);
    emitter->uses_library[function ? function->library : LIBRARY_CUBLASLT] = true;
    g_string_append_printf(out, "%s%s(", is_declared_locally ? "exported_" : "",
                           function ? function->name : "select_algorithm");
    for (int i = 0; i < (layout ? layout->argument_count : SELECT_ALGORITHM_ARGUMENT_COUNT); i++) {
        const struct api_field *field = layout ? &layout->fields[i] : nullptr;
        g_string_append(out, i ? ", " : "");
        if (field && is_complex_argument(layout, i))
            g_string_append(out, field->type == TYPE_FLOAT ? "(cuComplex){" : "(cuDoubleComplex){");
        append_argument(out, field, &step->arguments[i]);
        g_string_append(out, field && field->is_imaginary ? "}" : "");
    }
    g_string_append_c(out, ')');
}

static void append_array(GString *out, const struct program_variable *variable)
{
    static const char *const scalar_type_names[] = {"BYTE", "INT32", "INT64",    "E8M0",  "E4M3",
                                                    "E5M2", "HALF",  "BFLOAT16", "FLOAT", "DOUBLE"};
    static const char *const fill_pattern_names[] = {"ZEROS", "ONES", "RANDOM",
                                                     "DIAGONALLY_DOMINANT", "IDENTITY_PIVOTS"};
    const struct array *array = &variable->array;
#define ARRAY_FIELD(name)                                                                          \
    {                                                                                              \
        #name, array->name                                                                         \
    }
    const struct {
        const char *name;
        size_t value;
    } fields[] = {ARRAY_FIELD(is_complex),
                  ARRAY_FIELD(is_on_host),
                  ARRAY_FIELD(is_pointer_array),
                  ARRAY_FIELD(element_count),
                  ARRAY_FIELD(rows),
                  ARRAY_FIELD(columns),
                  ARRAY_FIELD(ld),
                  ARRAY_FIELD(stride),
                  ARRAY_FIELD(batch_count),
                  ARRAY_FIELD(offset_bytes),
                  ARRAY_FIELD(needs_restore)};
    g_string_append_printf(
        out, "    struct array %s = {.scalar_type = SCALAR_%s, .fill_pattern = FILL_%s",
        variable->name, scalar_type_names[array->scalar_type],
        fill_pattern_names[array->fill_pattern]);
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        if (fields[i].value)
            g_string_append_printf(out, ", .%s = %zu", fields[i].name, fields[i].value);
    if (variable->count_variable)
        g_string_append_printf(out, ", .element_count = %s", variable->count_variable->name);
    g_string_append_printf(out, "};\n    CHECK(create_array(&%s));\n", variable->name);
}

static void append_step(struct c_emitter *emitter, const struct program_step *step,
                        const char *indent)
{
    GString *out = emitter->functions;
    if (step->kind == STEP_CREATE_ARRAY) {
        append_array(out, step->arguments[0].variable);
        return;
    }
    bool is_legacy = step->function && step->function->error_channel == ERROR_CHANNEL_LEGACY;
    g_string_append_printf(out, "%s%s", indent, is_legacy ? "" : "CHECK(");
    append_call(emitter, step);
    if (is_legacy) {
        g_string_append_printf(out, ";\n%sCHECK(", indent);
        append_call(emitter,
                    &(struct program_step){.function = &api_functions[API_cublasGetError]});
    }
    g_string_append(out, ");\n");
}

static void append_timing_loop(struct c_emitter *emitter, const struct call_program *program,
                               unsigned timed_run_count)
{
    GString *out = emitter->functions;
    g_string_append_printf(
        out, "\n    float min_ms = INFINITY;\n    for (int run = 0; run < %u; run++) {\n",
        timed_run_count + 1);
    for (guint i = 0; i < program->variables->len; i++) {
        const struct program_variable *variable = program->variables->pdata[i];
        if (!variable->c_type && variable->array.needs_restore)
            g_string_append_printf(out, "        CHECK(restore_array(&%s));\n", variable->name);
    }
    g_string_append(out, "        CHECK(start_timer());\n");
    append_step(emitter, &program->call_step, "        ");
    g_string_append(out, "        CHECK(stop_timer(&min_ms));\n    }\n");
    if (program->dev_info)
        g_string_append_printf(out, "    CHECK(read_dev_info(%1$s.pointer, %1$s.element_count));\n",
                               program->dev_info->name);
}

static void append_function(struct c_emitter *emitter, const struct plan_entry *entry,
                            const char *label, unsigned number, unsigned repeat_count)
{
    GString *out = emitter->functions;
    struct call_program *program = call_program_new(&entry->replay_call);
    g_string_append(out, "\n");
    if (program->has_default_scalars)
        g_string_append(out, "/* alpha or beta is not in the trace, so the value 1 is used. */\n");
    g_string_append_printf(out, "static void call_%u(void)\n{\n    puts(\"", number);
    append_sanitized(out, label);
    g_string_append(out, "\");\n");
    for (guint i = 0; i < program->variables->len; i++) {
        const struct program_variable *variable = program->variables->pdata[i];
        if (variable->c_type && variable->name)
            g_string_append_printf(out, "    %s %s%s%s;\n", variable->c_type, variable->name,
                                   variable->c_initializer ? " = " : "",
                                   variable->c_initializer ?: "");
    }
    for (guint i = 0; i < program->setup_steps->len; i++)
        append_step(emitter, get_step(program->setup_steps, i), "    ");
    append_timing_loop(emitter, program, measure_get_run_count(entry, repeat_count));
    g_string_append(out, "    printf(\"    at most %.1f us\\n\", min_ms * 1000);\n\n");
    for (guint i = 0; i < program->cleanup_steps->len; i++)
        append_step(emitter, get_step(program->cleanup_steps, i), "    ");
    for (guint i = 0; i < program->variables->len; i++) {
        const struct program_variable *variable = program->variables->pdata[i];
        if (!variable->c_type)
            g_string_append_printf(out, "    destroy_array(&%s);\n", variable->name);
    }
    g_string_append(out, "}\n");
    call_program_free(program);
}

static void append_comment_line(GString *out, const char *title, const char *text)
{
    if (!*text)
        return;
    append_sanitized(g_string_append(g_string_append(out, " * "), title), text);
    g_string_append_c(out, '\n');
}

static GString *format_preamble(const struct replay_plan *plan, const struct c_emitter *emitter)
{
    const bool *uses_library = emitter->uses_library;
    GString *out = g_string_new("/*\n * Calls from a trace, on generated data. Written by "
                                "`blastrace replay --emit-c`.\n");
    g_autofree char *gpus = JOIN_PROCESS_FIELD(plan->trace_result, gpus);
    g_autofree char *libraries = JOIN_PROCESS_FIELD(plan->trace_result, libraries);
    append_comment_line(
        out, "Traced on: ", plan->trace_result->uses_standin ? "the CPU stand-in" : gpus);
    append_comment_line(out, "Traced with: ", libraries);
    g_string_append_printf(out,
                           " *\n *   cc FILE.c -I/usr/local/cuda/include -L/usr/local/cuda/lib64 "
                           "%s%s%s-lcudart -lm\n */\n#include <cublas_v2.h>\n%s",
                           uses_library[LIBRARY_CUSOLVER] ? "-lcusolver " : "",
                           uses_library[LIBRARY_CUBLAS] ? "-lcublas " : "",
                           uses_library[LIBRARY_CUBLASLT] ? "-lcublasLt " : "",
                           uses_library[LIBRARY_CUSOLVER] ? "#include <cusolverDn.h>\n" : "");
    const char *sources[] = {arrays_source, timing_source,
                             uses_library[LIBRARY_CUBLASLT] ? algorithm_source : nullptr};
    for (size_t i = 0; i < G_N_ELEMENTS(sources) && sources[i]; i++)
        g_string_append_printf(out, "%s\n", strstr(sources[i], "\n#include") + 1);
    if (emitter->prototypes->len > 0)
        g_string_append_printf(out,
                               "/* The headers above do not declare these functions for C. */\n%s",
                               emitter->prototypes->str);
    return out;
}

GString *emit_c_program(const struct replay_plan *plan, unsigned repeat_count)
{
    g_autoptr(GString) prototypes = g_string_new(nullptr);
    g_autoptr(GString) functions = g_string_new(nullptr);
    g_autoptr(GPtrArray) labels = replay_plan_format_labels(plan);
    struct c_emitter emitter = {.prototypes = prototypes, .functions = functions};
    unsigned count = 0;
    for (guint i = 0; i < plan->entries->len; i++) {
        const struct plan_entry *entry = plan->entries->pdata[i];
        if (!entry->skip_reason)
            append_function(&emitter, entry, labels->pdata[i], ++count, repeat_count);
    }
    GString *out = g_string_append(format_preamble(plan, &emitter), functions->str);
    g_string_append(out, "\nint main(void)\n{\n    setvbuf(stdout, NULL, _IOLBF, 0); /* a call may "
                         "crash */\n");
    for (unsigned number = 1; number <= count; number++)
        g_string_append_printf(out, "    call_%u();\n", number);
    return g_string_append(out, "    return exit_status;\n}\n");
}
