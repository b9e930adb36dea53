/* Looks up symbols in the DT_GNU_HASH or DT_HASH table of a loaded object, without libc. */
#include "trace/loader/dynamic_symbols.h"

#include "trace/base/string_prefix.h"

enum { VERSION_HIDDEN = 0x8000 };

uintptr_t dynamic_get_value(struct dynamic_section dynamic, ElfW(Sxword) tag)
{
    for (const ElfW(Dyn) *entry = dynamic.entries; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

const void *dynamic_get_pointer(struct dynamic_section dynamic, ElfW(Sxword) tag)
{
    /* glibc relocates some entries in place, and only if the section is writable. */
    uintptr_t value = dynamic_get_value(dynamic, tag);
    return (const void *)(value && value < dynamic.base ? value + dynamic.base : value);
}

const char *dynamic_get_string(struct dynamic_section dynamic, size_t offset)
{
    return (const char *)dynamic_get_pointer(dynamic, DT_STRTAB) + offset;
}

static void *match_definition(struct dynamic_section dynamic, uint32_t index, const char *name)
{
    const ElfW(Sym) *symbol = (const ElfW(Sym) *)dynamic_get_pointer(dynamic, DT_SYMTAB) + index;
    const ElfW(Versym) *versions = dynamic_get_pointer(dynamic, DT_VERSYM);
    const char *symbol_name = dynamic_get_string(dynamic, symbol->st_name);
    if (symbol->st_shndx == SHN_UNDEF || (versions && versions[index] & VERSION_HIDDEN) ||
        !starts_with(symbol_name, name) || !starts_with(name, symbol_name))
        return nullptr;
    return (void *)(dynamic.base + symbol->st_value);
}

void *dynamic_find_symbol(struct dynamic_section dynamic, const char *name)
{
    void *found = nullptr;
    const uint32_t *table = dynamic_get_pointer(dynamic, DT_GNU_HASH);
    if (!table) {
        table = dynamic_get_pointer(dynamic, DT_HASH);
        for (uint32_t index = 1; table && index < table[1] && !found; index++)
            found = match_definition(dynamic, index, name);
        return found;
    }

    uint32_t hash = 5381;
    for (const char *c = name; *c; c++)
        hash = hash * 33 + (unsigned char)*c;
    uint32_t bucket_count = table[0];
    uint32_t first_hashed_index = table[1];
    const uint32_t *buckets = (const uint32_t *)((const ElfW(Addr) *)(table + 4) + table[2]);
    const uint32_t *chains = buckets + bucket_count;
    for (uint32_t index = buckets[hash % bucket_count]; index && !found; index++) {
        uint32_t chain_entry = chains[index - first_hashed_index];
        if ((chain_entry | 1) == (hash | 1))
            found = match_definition(dynamic, index, name);
        if (chain_entry & 1)
            break;
    }
    return found;
}

uintptr_t dynamic_get_own_base(void)
{
    /* NOLINTNEXTLINE(bugprone-reserved-identifier): the linker's name */
    extern const ElfW(Ehdr) __ehdr_start __attribute__((visibility("hidden")));
    return __ehdr_start.e_type == ET_DYN ? (uintptr_t)&__ehdr_start : 0;
}

static void *find_in_link_map(const struct link_map *map, const char *name)
{
    return dynamic_find_symbol((struct dynamic_section){map->l_addr, map->l_ld}, name);
}

void *dynamic_find_next_symbol(void **cache, const char *name)
{
    void *found = __atomic_load_n(cache, __ATOMIC_RELAXED);
    if (found)
        return found;
    const struct link_map *map = _r_debug.r_map;
    while (map && map->l_addr != dynamic_get_own_base())
        map = map->l_next;
    while (map && !found && (map = map->l_next))
        found = find_in_link_map(map, name);
    __atomic_store_n(cache, found, __ATOMIC_RELAXED);
    return found;
}

bool dynamic_has_same_next_symbol(struct dynamic_section caller, const char *name)
{
    bool is_past_caller = false;
    for (const struct link_map *map = _r_debug.r_map; map && map->l_addr != dynamic_get_own_base();
         map = map->l_next) {
        if (is_past_caller && find_in_link_map(map, name))
            return false;
        is_past_caller |= map->l_ld == caller.entries;
    }
    return is_past_caller;
}
