/* Checks whether the calls of a command can be traced, from its ELF files alone. */
#include <string.h>
#include <unistd.h>

#include "tools/doctor/doctor.h"
#include "tools/elf/executable_info.h"

struct command_check {
    char *ldd_path;
    GHashTable *checked_files; /* so that a library of several programs is reported once */
    bool inherits_environment;
    int problem_count;
    bool links_cublas;
};

static void check_file(const char *name, const struct executable_info *info,
                       bool inherits_environment, struct command_check *check)
{
    if (!g_hash_table_add(check->checked_files, g_strdup(name)))
        return;
    g_autofree char *warning = executable_info_get_warning(name, info, inherits_environment);
    if (warning)
        check->problem_count += doctor_print_result(DOCTOR_PROBLEM, "%s", warning);
    if (info->unsupported_import_warning)
        check->problem_count +=
            doctor_print_result(DOCTOR_PROBLEM, "%s", info->unsupported_import_warning);
    check->links_cublas |= info->links_cublas;
}

static void check_libraries(const char *name, struct command_check *check)
{
    g_autofree char *path = g_find_program_in_path(name);
    g_autofree char *ldd_output = nullptr;
    if (!path || !check->ldd_path ||
        !g_spawn_sync(nullptr, (char *[]){check->ldd_path, path, nullptr}, nullptr,
                      G_SPAWN_STDERR_TO_DEV_NULL, nullptr, nullptr, &ldd_output, nullptr, nullptr,
                      nullptr)) {
        doctor_print_result(DOCTOR_NOTE, "Cannot run ldd, so the libraries of %s were not checked.",
                            name);
        return;
    }
    g_auto(GStrv) lines = g_strsplit(ldd_output, "\n", -1);
    for (char **line = lines; *line; line++) {
        /* "NAME => PATH (ADDRESS)", or "PATH (ADDRESS)" for a library that is linked by path. */
        g_auto(GStrv) parts = g_regex_split_simple(" => | \\(0x.*", g_strstrip(*line), 0, 0);
        const char *file = parts[0] && parts[1] && *parts[1] ? parts[1] : parts[0];
        struct executable_info library = {};
        if (g_strcmp0(file, "not found") == 0)
            check->problem_count +=
                doctor_print_result(DOCTOR_PROBLEM,
                                    "%s needs %s, which the loader cannot find. "
                                    "Add its directory to LD_LIBRARY_PATH.",
                                    name, parts[0]);
        else if (file && strchr(file, '/') && executable_info_read(file, &library))
            check_file(file, &library, true, check);
        executable_info_clear(&library);
    }
}

static void check_binary(const char *name, const struct executable_info *info,
                         struct command_check *check)
{
    check_file(name, info, check->inherits_environment, check);
    if (info->is_dynamic)
        check_libraries(name, check);
    check->inherits_environment = true; /* report a lost environment only once */
}

static void check_program(const char *name, struct command_check *check)
{
    g_autofree char *executable_path = g_find_program_in_path(name);
    struct executable_info program;
    struct executable_info interpreter = {};
    if (!executable_info_read(name, &program))
        check->problem_count += doctor_print_result(
            DOCTOR_PROBLEM, "%s: no such program. Check its name and PATH.", name);
    else if (!executable_path)
        check->problem_count +=
            doctor_print_result(DOCTOR_PROBLEM, "%s is not executable. Run chmod +x on it.", name);
    else
        check_binary(name, &program, check);
    if (executable_path && program.interpreter &&
        executable_info_read(program.interpreter, &interpreter))
        check_binary(program.interpreter, &interpreter, check);
    executable_info_clear(&interpreter);
    executable_info_clear(&program);
}

/* Applies the options and assignments of env(1), and returns the command that it executes. */
static char **skip_env_arguments(char **argv, struct command_check *check)
{
    static const char *const clear_options[] = {"-", "-i", "--ignore-environment", nullptr};
    static const char *const options_with_value[] = {"-u", "--unset", "-C", "--chdir", nullptr};
    char **argument = argv + 1;
    for (; *argument && (**argument == '-' || strchr(*argument, '=') ||
                         g_strv_contains(options_with_value, argument[-1]));
         argument++) {
        if (g_strv_contains(clear_options, *argument) || strstr(*argument, "LD_PRELOAD"))
            check->inherits_environment = false;
        g_auto(GStrv) assignment = g_strsplit(*argument, "=", 2);
        if (g_str_has_prefix(*argument, "PATH=") || g_str_has_prefix(*argument, "LD_LIBRARY_PATH="))
            g_setenv(assignment[0], assignment[1], TRUE);
    }
    return *argument ? argument : argv;
}

/* A launcher, such as mpirun, has the program among its arguments. */
static bool is_executable_path(const char *argument)
{
    return strchr(argument, '/') && g_file_test(argument, G_FILE_TEST_IS_REGULAR) &&
           access(argument, X_OK) == 0;
}

int doctor_check_command(char **command)
{
    g_autofree char *ldd_path = g_find_program_in_path("ldd");
    g_autoptr(GHashTable) checked_files =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    struct command_check check = {
        .ldd_path = ldd_path, .checked_files = checked_files, .inherits_environment = true};
    const char *name = *command;
    for (char **argument = command; *argument; argument++) {
        bool is_env =
            strcmp(basename(*argument), "env") == 0 && !g_file_test(*argument, G_FILE_TEST_IS_DIR);
        if (!is_env && argument != command && !is_executable_path(*argument))
            continue;
        argument = is_env ? skip_env_arguments(argument, &check) : argument;
        name = check.links_cublas ? name : *argument;
        check_program(*argument, &check);
    }
    if (check.problem_count > 0)
        return check.problem_count;
    if (check.links_cublas)
        doctor_print_result(
            DOCTOR_OK, "%s is linked to cuBLAS or cuSOLVER dynamically, and can be traced.", name);
    return doctor_print_result(
        DOCTOR_NOTE,
        "Libraries and programs that %s loads at run time were not checked. `record` warns about "
        "any that bypass tracing, as with RTLD_DEEPBIND.",
        name);
}
