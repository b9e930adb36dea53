/* Reads a loaded object's imports from its relocation and version tables. */
#include "trace/loader/imports.h"

struct import_search {
    const struct loaded_object *object;
    const ElfW(Sym) *symbols;
    const char *strings;
    const ElfW(Versym) *versions;
    const char *version_needs;
    bool (*visit)(const struct imported_symbol *import, void *context);
    void *context;
};

static void find_required_version(const struct import_search *search, size_t symbol_index,
                                  struct imported_symbol *import)
{
    enum { INDEX_MASK = 0x7fff };
    for (const char *cursor = search->versions ? search->version_needs : nullptr; cursor;) {
        const ElfW(Verneed) *library = (const void *)cursor;
        const char *entry = cursor + library->vn_aux;
        for (unsigned i = 0; i < library->vn_cnt; i++) {
            const ElfW(Vernaux) *version = (const void *)entry;
            if (version->vna_other == (search->versions[symbol_index] & INDEX_MASK)) {
                import->version = search->strings + version->vna_name;
                import->soname = search->strings + library->vn_file;
                return;
            }
            entry += version->vna_next;
        }
        cursor = library->vn_next ? cursor + library->vn_next : nullptr;
    }
}

static bool search_relocations(const struct import_search *search, ElfW(Sxword) table_tag,
                               ElfW(Sxword) size_tag, size_t first_index)
{
    struct dynamic_section dynamic = search->object->dynamic;
    const ElfW(Rela) *relocations = dynamic_get_pointer(dynamic, table_tag);
    size_t relocation_count =
        relocations ? dynamic_get_value(dynamic, size_tag) / sizeof *relocations : 0;
    for (size_t i = first_index; i < relocation_count; i++) {
        size_t index = ELF64_R_SYM(relocations[i].r_info);
        unsigned type = ELF64_R_TYPE(relocations[i].r_info);
        if (index == 0 || search->symbols[index].st_shndx != SHN_UNDEF ||
            (type != R_X86_64_JUMP_SLOT && type != R_X86_64_GLOB_DAT && type != R_X86_64_64))
            continue;
        struct imported_symbol import = {.name = search->strings + search->symbols[index].st_name};
        find_required_version(search, index, &import);
        __builtin_memcpy(&import.target, (void *)(dynamic.base + relocations[i].r_offset),
                         sizeof import.target);
        if (search->visit(&import, search->context))
            return true;
    }
    return false;
}

bool imports_search(const struct loaded_object *object,
                    bool (*visit)(const struct imported_symbol *import, void *context),
                    void *context)
{
    struct dynamic_section dynamic = object->dynamic;
    struct import_search search = {object,
                                   dynamic_get_pointer(dynamic, DT_SYMTAB),
                                   dynamic_get_pointer(dynamic, DT_STRTAB),
                                   dynamic_get_pointer(dynamic, DT_VERSYM),
                                   dynamic_get_pointer(dynamic, DT_VERNEED),
                                   visit,
                                   context};
    /* DT_RELA starts with DT_RELACOUNT relative relocations, which have no symbol. */
    return search_relocations(&search, DT_RELA, DT_RELASZ,
                              dynamic_get_value(dynamic, DT_RELACOUNT)) ||
           search_relocations(&search, DT_JMPREL, DT_PLTRELSZ, 0);
}
