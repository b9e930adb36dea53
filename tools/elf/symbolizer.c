/* Symbolizes return addresses with libdw. Each file is opened once and stays open. */
#include "tools/elf/symbolizer.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "tools/common/message.h"
#include "tools/elf/demangle.h"
#include "trace/loader/fingerprint.h"

struct module_file {
    Dwfl *session;
    Dwfl_Module *module;
    char *build_id;
};

static char *get_fingerprint(Dwfl_Module *module)
{
    Elf *elf = dwfl_module_getelf(module, &(GElf_Addr){});
    const Elf64_Phdr *segments = elf64_getphdr(elf);
    size_t count = 0;
    size_t size = 0;
    const char *image = segments ? elf_rawfile(elf, &size) : nullptr;
    char text[FINGERPRINT_TEXT_SIZE] = "";
    if (image && elf_getphdrnum(elf, &count) == 0)
        fingerprint_hash_file(segments, count, image, size, text);
    return g_strdup(text);
}

static char *get_build_id(Dwfl_Module *module)
{
    const unsigned char *bytes = nullptr;
    int length = dwfl_module_build_id(module, &bytes, &(GElf_Addr){});
    if (length <= 0)
        return get_fingerprint(module);
    GString *hex = g_string_new(nullptr);
    for (int i = 0; i < length; i++)
        g_string_append_printf(hex, "%02x", bytes[i]);
    return g_string_free(hex, FALSE);
}

static const struct module_file *open_module_file(const char *path)
{
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = dwfl_standard_find_debuginfo};
    static GHashTable *files;
    files = files ? files : g_hash_table_new(g_str_hash, g_str_equal);
    struct module_file *file = g_hash_table_lookup(files, path);
    if (file)
        return file;
    /* Never wait for a debuginfod server, or send it build IDs. */
    g_unsetenv("DEBUGINFOD_URLS");
    file = g_new0(struct module_file, 1);
    file->session = dwfl_begin(&callbacks);
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
        file->module = dwfl_report_elf(file->session, path, path, -1, 0, true);
    dwfl_report_end(file->session, nullptr, nullptr);

    file->build_id = file->module ? get_build_id(file->module) : nullptr;
    g_hash_table_insert(files, g_strdup(path), file);
    return file;
}

/* Takes ownership of `text`, which may be nullptr. */
static const char *intern_sanitized(char *text)
{
    g_autofree char *sanitized = text ? sanitize_text(text) : nullptr;
    g_free(text);
    return g_intern_string(sanitized);
}

static const char *get_function_name(Dwarf_Die *function)
{
    Dwarf_Attribute attribute;
    const char *name =
        dwarf_formstring(dwarf_attr_integrate(function, DW_AT_linkage_name, &attribute));
    name = name ? name : dwarf_diename(function);
    return name ? intern_sanitized(cpp_name_demangle(name)) : nullptr;
}

static Dwarf_Word get_unsigned_attribute(Dwarf_Die *die, unsigned attribute_name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    dwarf_formudata(dwarf_attr(die, attribute_name, &attribute), &number);
    return number;
}

static Dwarf_Die *find_compilation_unit(Dwfl_Module *module, uint64_t address, Dwarf_Addr *bias)
{
    Dwarf_Die *unit = dwfl_module_addrdie(module, address, bias);
    if (unit && dwarf_haspc(unit, address - *bias) > 0)
        return unit;
    /* dwfl_module_addrdie() uses .debug_aranges, which Clang does not emit. */
    for (unit = nullptr; (unit = dwfl_module_nextcu(module, unit, bias));)
        if (dwarf_haspc(unit, address - *bias) > 0)
            break;
    return unit;
}

/* Appends the inlined frames, and leaves `frame` at the file and line in the outermost function. */
static void append_inlined_frames(GArray *frames, Dwarf_Die *unit, Dwarf_Addr address,
                                  struct source_frame *frame)
{
    Dwarf_Die *innermost = nullptr;
    Dwarf_Die *scopes = nullptr;
    Dwarf_Files *files = nullptr;
    /*
     * dwarf_getscopes() follows a function's definition; dwarf_getscopes_die() its inlined
     * instance.
     */
    int count = dwarf_getsrcfiles(unit, &files, nullptr) == 0 &&
                        dwarf_getscopes(unit, address, &innermost) > 0
                    ? dwarf_getscopes_die(innermost, &scopes)
                    : 0;
    for (int i = 0; i < count && dwarf_tag(&scopes[i]) != DW_TAG_subprogram; i++) {
        if (dwarf_tag(&scopes[i]) != DW_TAG_inlined_subroutine)
            continue;
        struct source_frame inlined = *frame;
        inlined.function = get_function_name(&scopes[i]);
        inlined.is_inlined = true;
        g_array_append_val(frames, inlined);
        frame->file = intern_sanitized(g_strdup(dwarf_filesrc(
            files, get_unsigned_attribute(&scopes[i], DW_AT_call_file), nullptr, nullptr)));
        frame->line = (int)get_unsigned_attribute(&scopes[i], DW_AT_call_line);
    }
    free(innermost);
    free(scopes);
}

void symbolizer_append_frames(GArray *frames, const char *path, const char *build_id,
                              uint64_t offset)
{
    g_autofree char *file_name = g_path_get_basename(path);
    struct source_frame frame = {
        .module_offset = intern_sanitized(
            g_strdup_printf("%s%s0x%" PRIx64, *path ? file_name : "", *path ? "+" : "", offset)),
        .module_path = g_intern_string(path),
        .offset = offset,
    };
    const struct module_file *file = open_module_file(path);
    uint64_t call_instruction = offset - 1;
    if (file->module && (!*build_id || strcmp(build_id, file->build_id) == 0)) {
        Dwarf_Addr bias = 0;
        Dwarf_Die *unit = find_compilation_unit(file->module, call_instruction, &bias);
        Dwarf_Line *line = unit ? dwarf_getsrc_die(unit, call_instruction - bias) : nullptr;
        if (line && dwarf_lineno(line, &frame.line) == 0 && frame.line > 0) {
            frame.file = intern_sanitized(g_strdup(dwarf_linesrc(line, nullptr, nullptr)));
            frame.build_directory = intern_sanitized(
                g_strdup(dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &(Dwarf_Attribute){}))));
            append_inlined_frames(frames, unit, call_instruction - bias, &frame);
        }
        GElf_Off symbol_offset = 0;
        GElf_Sym symbol;
        const char *function = dwfl_module_addrinfo(file->module, call_instruction, &symbol_offset,
                                                    &symbol, nullptr, nullptr, nullptr);
        /* In a stripped file, the nearest preceding symbol may belong to another function. */
        frame.function = function && symbol_offset < symbol.st_size
                             ? intern_sanitized(cpp_name_demangle(function))
                             : nullptr;
    }
    g_array_append_val(frames, frame);
}

char *source_frame_format(const struct source_frame *frame)
{
    g_autofree char *file_name = frame->file ? g_path_get_basename(frame->file) : nullptr;
    g_autofree char *location = file_name ? g_strdup_printf("%s:%d", file_name, frame->line)
                                          : g_strdup(frame->module_offset);
    return frame->function ? g_strdup_printf("%s (%s)", frame->function, location)
                           : g_steal_pointer(&location);
}

char *symbolizer_format_address(const char *path, const char *build_id, uint64_t offset)
{
    g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(struct source_frame));
    symbolizer_append_frames(frames, path, build_id, offset);
    return source_frame_format(&g_array_index(frames, struct source_frame, 0));
}
