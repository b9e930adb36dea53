/* Reads the dynamic symbol tables of the installed stand-in libraries. */
#include "tools/elf/standin_exports.h"

#include <fcntl.h>
#include <gelf.h>
#include <unistd.h>

#include "tools/common/install_paths.h"

static bool is_implemented[API_FUNCTION_COUNT];

/* Implemented functions are global symbols; the stubs of unsupported functions are weak. */
static void read_exported_symbols(Elf *elf, Elf_Scn *section, const GElf_Shdr *header)
{
    Elf_Data *symbols = elf_getdata(section, nullptr);
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(symbols, i, &symbol); i++) {
        const char *name = elf_strptr(elf, header->sh_link, symbol.st_name);
        const struct api_function *function = name ? api_find_function(name) : nullptr;
        if (function && GELF_ST_BIND(symbol.st_info) == STB_GLOBAL)
            is_implemented[function->id] = true;
    }
}

static void read_library_exports(const char *name)
{
    g_autofree char *path = install_get_library_path(name);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return;
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, nullptr);
    GElf_Shdr header;
    for (Elf_Scn *section = nullptr; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_type == SHT_DYNSYM)
            read_exported_symbols(elf, section, &header);
    elf_end(elf);
    close(fd);
}

bool standin_implements_function(const struct api_function *function)
{
    static const char *const libraries[] = {STANDIN_FILES};
    static bool is_loaded;
    if (!is_loaded) {
        elf_version(EV_CURRENT);
        for (size_t i = 0; i < G_N_ELEMENTS(libraries); i++)
            read_library_exports(libraries[i]);
        is_loaded = true;
    }
    return is_implemented[function->id];
}
