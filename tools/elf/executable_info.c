/* Inspects the sections, imports and permissions of an executable or shared library. */
#include "tools/elf/executable_info.h"

#include <fcntl.h>
#include <gelf.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "trace/api/api.h"

struct elf_inspection {
    struct executable_info *info;
    const char *name;
    Elf *elf;
    bool has_gpu_code;
    bool is_nvidia_library;
    Elf_Data *rodata;
    Elf_Scn *dynamic_symbols;
    Elf_Data *symbol_versions;
    Elf_Scn *version_needs;
};

static bool has_any_prefix(const char *name, const char *const *prefixes)
{
    while (*prefixes && !g_str_has_prefix(name, *prefixes))
        prefixes++;
    return *prefixes;
}

static const char *get_string(const struct elf_inspection *inspection, size_t section_index,
                              size_t offset)
{
    const char *text = elf_strptr(inspection->elf, section_index, offset);
    return text ? text : "";
}

static void read_dynamic_section(struct elf_inspection *inspection, Elf_Data *data,
                                 const GElf_Shdr *header)
{
    /* The names with a dash are copies that auditwheel has renamed. */
    static const char *const nvidia_libraries[] = {
        "libcublas.so", "libcublasLt.so", "libcusolver.so", "libcublas-",
        "libcublasLt-", "libcusolver-",   nullptr};
    static const char *const system_libraries[] = {"libc.so", "libm.so", "ld-linux",
                                                   "libselinux.so", nullptr};
    GElf_Dyn entry;
    for (int i = 0; gelf_getdyn(data, i, &entry); i++) {
        const char *name = get_string(inspection, header->sh_link, entry.d_un.d_val);
        inspection->is_nvidia_library |=
            entry.d_tag == DT_SONAME && has_any_prefix(name, nvidia_libraries);
        if (entry.d_tag != DT_NEEDED)
            continue;
        inspection->info->is_dynamic = true;
        inspection->info->links_cublas |= has_any_prefix(name, nvidia_libraries);
        inspection->info->may_call_cublas |= !has_any_prefix(name, system_libraries);
    }
}

static const char *get_symbol_version(const struct elf_inspection *inspection, int symbol_index)
{
    GElf_Versym version_index = 0;
    GElf_Shdr header;
    GElf_Verneed library;
    GElf_Vernaux version;
    Elf_Data *data = elf_getdata(inspection->version_needs, nullptr);
    if (!gelf_getversym(inspection->symbol_versions, symbol_index, &version_index) ||
        !gelf_getshdr(inspection->version_needs, &header))
        return nullptr;
    for (unsigned i = 0, offset = 0;
         i < header.sh_info && gelf_getverneed(data, (int)offset, &library);
         i++, offset += library.vn_next)
        for (unsigned j = 0, aux_offset = offset + library.vn_aux;
             j < library.vn_cnt && gelf_getvernaux(data, (int)aux_offset, &version);
             j++, aux_offset += version.vna_next)
            if (version.vna_other == version_index)
                return get_string(inspection, header.sh_link, version.vna_name);
    return nullptr;
}

static void read_import(struct elf_inspection *inspection, const char *name, int index,
                        bool is_weak)
{
    static const char *const load_and_exec_functions[] = {
        "dlopen", "dlmopen", "exec", "fexecve", "posix_spawn", "system", "popen", nullptr};
    struct executable_info *info = inspection->info;
    info->may_call_cublas |= has_any_prefix(name, load_and_exec_functions);
    if (!api_has_prefix(name) || info->unsupported_import_warning)
        return;
    const char *version = get_symbol_version(inspection, index);
    const char *unsupported_reason = version || (api_find_function(name) && !is_weak)
                                         ? api_get_unsupported_reason(name, version)
                                         : nullptr;
    if (unsupported_reason)
        info->unsupported_import_warning =
            g_strdup_printf(API_UNTRACED_CALL_FORMAT, inspection->name, name, version ? " in " : "",
                            version ? version : "", unsupported_reason);
}

static void read_imports(struct elf_inspection *inspection)
{
    GElf_Shdr header;
    GElf_Sym symbol;
    Elf_Data *data = elf_getdata(inspection->dynamic_symbols, nullptr);
    if (!gelf_getshdr(inspection->dynamic_symbols, &header))
        return;
    for (int i = 0; gelf_getsym(data, i, &symbol); i++)
        if (symbol.st_shndx == SHN_UNDEF)
            read_import(inspection, get_string(inspection, header.sh_link, symbol.st_name), i,
                        GELF_ST_BIND(symbol.st_info) == STB_WEAK);
}

static void find_sections(struct elf_inspection *inspection)
{
    size_t name_section_index = 0;
    GElf_Shdr header;
    elf_getshdrstrndx(inspection->elf, &name_section_index);
    for (Elf_Scn *section = nullptr;
         (section = elf_nextscn(inspection->elf, section)) && gelf_getshdr(section, &header);) {
        const char *name = get_string(inspection, name_section_index, header.sh_name);
        inspection->has_gpu_code |= strcmp(name, ".nv_fatbin") == 0;
        if (strcmp(name, ".rodata") == 0)
            inspection->rodata = elf_getdata(section, nullptr);
        else if (header.sh_type == SHT_DYNSYM)
            inspection->dynamic_symbols = section;
        else if (header.sh_type == SHT_GNU_versym)
            inspection->symbol_versions = elf_getdata(section, nullptr);
        else if (header.sh_type == SHT_GNU_verneed)
            inspection->version_needs = section;
        else if (header.sh_type == SHT_DYNAMIC)
            read_dynamic_section(inspection, elf_getdata(section, nullptr), &header);
    }
}

static bool contains_string(const Elf_Data *data, const char *text)
{
    return data && data->d_buf && memmem(data->d_buf, data->d_size, text, strlen(text));
}

/*
 * Detects the strings of each library's logger, which every call needs and strip(1) keeps. Symbols
 * are unreliable: JAX and TensorFlow give cuBLAS's names to their loader stubs. Two strings are
 * required, because a program may contain one to set that variable.
 */
static bool has_static_library(const struct elf_inspection *inspection)
{
    static const char *const markers[][2] = {{"CUBLAS_LOGINFO_DBG", " cuBLAS (v"},
                                             {"CUBLASLT_LOG_LEVEL", "CUBLASLT_LOG_MASK"},
                                             {"CUSOLVERDN_LOG_LEVEL", "CUSOLVERDN_LOG_MASK"}};
    for (size_t i = 0; inspection->has_gpu_code && i < G_N_ELEMENTS(markers); i++)
        if (contains_string(inspection->rodata, markers[i][0]) &&
            contains_string(inspection->rodata, markers[i][1]))
            return true;
    return false;
}

static void read_elf(struct elf_inspection *inspection)
{
    struct executable_info *info = inspection->info;
    find_sections(inspection);
    if (!inspection->is_nvidia_library) {
        read_imports(inspection);
        info->has_static_cublas = has_static_library(inspection);
    }
    /* A static executable has no imports that could rule it out. */
    info->may_call_cublas |= info->has_static_cublas || !info->is_dynamic;
}

static char *read_interpreter(int fd)
{
    char line[256] = ""; /* BINPRM_BUF_SIZE */
    if (pread(fd, line, sizeof line - 1, 0) < 0 || !g_str_has_prefix(line, "#!"))
        return nullptr;
    const char *start = line + 2 + strspn(line + 2, " \t");
    return g_strndup(start, strcspn(start, " \t\n"));
}

/* Follows the rules of execve(2). */
static bool gains_privileges(const char *path, const struct stat *file_status)
{
    const mode_t setgid_bits = S_ISGID | S_IXGRP;
    struct statvfs mount;
    if (statvfs(path, &mount) == 0 && mount.f_flag & ST_NOSUID)
        return false;
    bool changes_id =
        (file_status->st_mode & S_ISUID && file_status->st_uid != getuid()) ||
        ((file_status->st_mode & setgid_bits) == setgid_bits && file_status->st_gid != getgid());
    return (changes_id && prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) != 1) ||
           (getuid() != 0 && getxattr(path, "security.capability", nullptr, 0) > 0);
}

bool executable_info_read(const char *name, struct executable_info *info)
{
    /* Python's ctypes and the CUDA driver run these with an almost empty environment. */
    static const char *const system_helpers[] = {"ldconfig", "nvidia-modprobe", nullptr};
    g_autofree char *path = strchr(name, '/') ? g_strdup(name) : g_find_program_in_path(name);
    struct stat file_status;
    *info = (struct executable_info){};
    if (!path || stat(path, &file_status) != 0 || !S_ISREG(file_status.st_mode))
        return false;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    elf_version(EV_CURRENT);
    struct elf_inspection inspection = {
        .info = info, .name = name, .elf = elf_begin(fd, ELF_C_READ_MMAP, nullptr)};
    info->is_elf = elf_kind(inspection.elf) == ELF_K_ELF;
    info->may_call_cublas = !info->is_elf;
    if (info->is_elf)
        read_elf(&inspection);
    else
        info->interpreter = read_interpreter(fd);
    elf_end(inspection.elf);
    if (fd >= 0)
        close(fd);

    g_autofree char *base = g_path_get_basename(path);
    info->may_call_cublas &= !g_strv_contains(system_helpers, base);
    info->gains_privileges = (info->is_elf || fd < 0) && gains_privileges(path, &file_status);
    return true;
}

void executable_info_clear(struct executable_info *info)
{
    g_free(info->unsupported_import_warning);
    g_free(info->interpreter);
}

char *executable_info_get_warning(const char *name, const struct executable_info *info,
                                  bool inherits_environment)
{
    if (info->has_static_cublas)
        return g_strdup_printf("%s has cuBLAS or cuSOLVER linked in statically, so its calls "
                               "cannot be traced. Link it with -lcublas or -lcusolver instead.",
                               name);
    if (info->may_call_cublas && info->gains_privileges)
        return g_strdup_printf("%s gains privileges when it starts (setuid, setgid or "
                               "capabilities), so the loader ignores LD_PRELOAD and its calls "
                               "cannot be traced. Run blastrace as that user, or on a plain copy.",
                               name);
    if (info->may_call_cublas && !inherits_environment)
        return g_strdup_printf(
            "%s is started without blastrace's variables, so any calls from it are missing. Pass "
            "on LD_PRELOAD, BLASTRACE_* and LTTNG_*, or put blastrace after whatever clears them.",
            name);
    return nullptr;
}
