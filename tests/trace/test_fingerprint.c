/* Traces store fingerprints, so the hash of a given layout must never change. */
#include "tests/support/cmocka_support.h"
#include "trace/loader/fingerprint.h"

TEST(fingerprint_matches_stored_traces)
{
    const Elf64_Phdr segments[] = {{.p_type = PT_LOAD, .p_vaddr = 0x1000, .p_memsz = 0x234},
                                   {.p_type = PT_GNU_EH_FRAME, .p_offset = 2, .p_filesz = 4}};
    char text[FINGERPRINT_TEXT_SIZE];
    fingerprint_hash_file(segments, 2, "..abcd", 6, text);
    assert_string_equal(text, "layout-54bba841e4936a71");
}

RUN_TESTS(cmocka_unit_test(fingerprint_matches_stored_traces))
