/* Tests every form of site= against fixed frames. */
#include "tests/support/cmocka_support.h"
#include "tools/elf/site_match.h"
#include "tools/elf/symbolizer.h"

#define SOLVER_LIBRARY "/opt/app/lib/libsolver.so.2"

/* The first two frames share the call's return address. The other two are its callers. */
static const struct source_frame stack[] = {
    {.function = "check",
     .file = "../include/check.h",
     .build_directory = "/home/me/app/build",
     .line = 7,
     .is_inlined = true,
     .module_offset = "libsolver.so.2+0x1add",
     .module_path = SOLVER_LIBRARY,
     .offset = 0x1add},
    {.function = "la::Solver<float>::step",
     .file = "/home/me/app/src/solve[2].cpp",
     .line = 42,
     .module_offset = "libsolver.so.2+0x1add",
     .module_path = SOLVER_LIBRARY,
     .offset = 0x1add},
    {.function = "Matrix::operator<",
     .module_offset = "train+0x20",
     .module_path = "/opt/app/train",
     .offset = 0x20},
    {.module_offset = "train+0x30", .module_path = "/opt/app/train", .offset = 0x30},
};

/* `patterns` ends with nullptr. */
static void assert_results(size_t first_frame, size_t frame_count, enum site_match expected,
                           const char *const *patterns)
{
    g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof *stack);
    g_array_append_vals(frames, stack + first_frame, frame_count);
    for (; *patterns; patterns++) {
        enum site_match actual = site_match_source_frames(*patterns, frames);
        if (actual != expected)
            fail_msg("site=\"%s\": expected %d, got %d", *patterns, expected, actual);
    }
}

#define ASSERT_FRAMES(first_frame, frame_count, expected, ...)                                     \
    assert_results(first_frame, frame_count, expected, (const char *const[]){__VA_ARGS__, nullptr})
#define ASSERT_MATCH(...) ASSERT_FRAMES(0, G_N_ELEMENTS(stack), SITE_MATCH, __VA_ARGS__)
#define ASSERT_MISMATCH(...) ASSERT_FRAMES(0, G_N_ELEMENTS(stack), SITE_MISMATCH, __VA_ARGS__)

TEST(file_matches_by_whole_path_components)
{
    ASSERT_MATCH("check.h", "check.h:7", "include/check.h:7", "app/include/check.h", " check.h ");
    ASSERT_MISMATCH("heck.h", "clude/check.h", "src/check.h", "include", "include/", "check.h:70",
                    "check.h:42", "build/include/check.h", "", ".", "..", "/");
}

TEST(absolute_path_must_match_from_the_root)
{
    ASSERT_MATCH("/home/me/app/include/check.h:7", "/home/me/app/build/../include/check.h",
                 "//home/me/app/src/solve[2].cpp");
    ASSERT_MISMATCH("/me/app/include/check.h", "/check.h", "/mnt/home/me/app/include/check.h");
}

TEST(dot_components_are_resolved_or_ignored)
{
    ASSERT_MATCH("./check.h:7", "../include/check.h:7", "../../app/./include//check.h",
                 "src/../include/check.h");
    ASSERT_MISMATCH("../src/check.h", "include/../check.h/..");
}

TEST(glob_applies_within_one_component_and_ignores_case)
{
    ASSERT_MATCH("*", "ch*.h:7", "CHECK.H:?", "Include/*.h", "/home/*/app/*/check.h:[5-9]", "CHE*",
                 "solve[2].cpp:42", "solve\\[?\\].cpp");
    ASSERT_MISMATCH("app/*.h", "inc*", "*.c", "check.h:??");
}

TEST(function_matches_inlined_and_enclosing_frames_but_not_callers)
{
    ASSERT_MATCH("check", "step", "Solver::step", "la::Solver<float>::step", "solver<FL*");
    ASSERT_MISMATCH("chec", "Solver", "Solver<double>::step", "operator?", "train");
}

TEST(printed_site_name_matches)
{
    ASSERT_MATCH("check (check.h:7)", "* (check.h:*)", "la::Solver<float>::step (solve[2].cpp:42)");
    ASSERT_MISMATCH("check (check.h:8)");
}

TEST(module_matches_by_name_path_and_offset)
{
    ASSERT_MATCH("libsolver.so", "libsolver.so.2", "LIB*.SO", "lib/libsolver.so", SOLVER_LIBRARY,
                 "libsolver.so+0x1ADD", "libsolver.so.2+0x01add", "*+0x1add", "libsolver*+0x1a*");
    ASSERT_MISMATCH("libsolver", "solver.so", "libsolver.so.3", "libsolver.so+0x1ade", "*add*");
}

TEST(frames_without_debug_information_match_by_function_or_module)
{
    ASSERT_FRAMES(2, 1, SITE_MATCH, "operator<", "Matrix::operator<", "train", "train+0x20", "*20",
                  "Matrix::operator< (train+0x20)");
    ASSERT_FRAMES(3, 1, SITE_MATCH, "train", "train+0x30", "tr*");
    ASSERT_FRAMES(3, 1, SITE_MISMATCH, "train.c", "train+0x3", "rain");
    ASSERT_FRAMES(0, 0, SITE_MISMATCH, "*");
}

TEST(callers_match_in_order_and_may_be_skipped)
{
    ASSERT_MATCH("check<step", "check < Solver<float>::step < train+0x30", "check.h:7<train",
                 "libsolver.so<operator?<train");
    ASSERT_MISMATCH("train<check", "other<step");
    ASSERT_FRAMES(0, 4, SITE_NEEDS_CALLERS, "step<check", "check<check", "libsolver.so<step",
                  "check<train+0x30<train+0x20");
}

TEST(one_return_address_decides_only_inlined_callers)
{
    ASSERT_FRAMES(0, 2, SITE_MATCH, "check<step");
    ASSERT_FRAMES(0, 2, SITE_NEEDS_CALLERS, "check<train");
    ASSERT_FRAMES(0, 2, SITE_MISMATCH, "other<train");
}

TEST(only_library_names_and_offsets_are_module_only)
{
    assert_true(site_pattern_is_module_only("libsolver.so"));
    assert_true(site_pattern_is_module_only("lib/LIB*.SO.2.1"));
    assert_true(site_pattern_is_module_only("libsolver.so.2+0x1add < train+0x20"));
    assert_false(site_pattern_is_module_only("a"));
    assert_false(site_pattern_is_module_only("train"));
    assert_false(site_pattern_is_module_only("loader.so.c:12"));
    assert_false(site_pattern_is_module_only("step (libsolver.so.2+0x1add)"));
    assert_false(site_pattern_is_module_only("libsolver.so.2+0x1a*"));
    assert_false(site_pattern_is_module_only("libsolver.so.2<main"));
}

TEST(module_only_pattern_matches_consecutive_frames)
{
    static const struct site_frames frames = {
        3, {{0x1add, SOLVER_LIBRARY}, {0x20, "/opt/app/train"}, {0x30, "/opt/app/train"}}};
    assert_true(site_pattern_matches_modules("LIB*.SO", &frames));
    assert_true(site_pattern_matches_modules("libsolver.so+0x1add<app/train+0x20", &frames));
    assert_false(site_pattern_matches_modules("libsolver.so+0x1add<train+0x30", &frames));
    assert_false(site_pattern_matches_modules("train+0x20", &frames));
    assert_false(site_pattern_matches_modules("*+0x1add<*+0x20<*+0x30<*+0x40", &frames));
}

RUN_TESTS(cmocka_unit_test(file_matches_by_whole_path_components),
          cmocka_unit_test(absolute_path_must_match_from_the_root),
          cmocka_unit_test(dot_components_are_resolved_or_ignored),
          cmocka_unit_test(glob_applies_within_one_component_and_ignores_case),
          cmocka_unit_test(function_matches_inlined_and_enclosing_frames_but_not_callers),
          cmocka_unit_test(printed_site_name_matches),
          cmocka_unit_test(module_matches_by_name_path_and_offset),
          cmocka_unit_test(frames_without_debug_information_match_by_function_or_module),
          cmocka_unit_test(callers_match_in_order_and_may_be_skipped),
          cmocka_unit_test(one_return_address_decides_only_inlined_callers),
          cmocka_unit_test(only_library_names_and_offsets_are_module_only),
          cmocka_unit_test(module_only_pattern_matches_consecutive_frames))
