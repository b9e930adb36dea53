/* Checks whether this host can record: LTTng, resource limits, disk space and the GPU. */
#include <dlfcn.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "tools/common/files.h"
#include "tools/common/install_paths.h"
#include "tools/doctor/doctor.h"
#include "tools/read/reader.h"
#include "tools/record/buffer_sizes.h"
#include "tools/record/record.h"

static int check_sessiond(void)
{
    g_autofree char *bundled_path = install_find_bundled_file("lttng-sessiond");
    if (bundled_path)
        return doctor_print_result(DOCTOR_OK, "LTTng session daemon: %s.", bundled_path);
    g_autofree char *path = g_find_program_in_path("lttng-sessiond");
    if (path)
        return doctor_print_result(DOCTOR_OK, "LTTng session daemon: %s.", path);
    return doctor_print_result(
        DOCTOR_PROBLEM,
        "lttng-sessiond is not on PATH, so recording is unavailable; `inject` and `sweep` still "
        "work. Install LTTng 2.13 (lttng-tools on Debian and Ubuntu).");
}

static int check_buffers(void)
{
    struct buffer_sizes sizes = buffer_sizes_get_default();
    g_autofree char *size = g_format_size_full(sizes.bytes_per_process, G_FORMAT_SIZE_IEC_UNITS);
    return doctor_print_result(DOCTOR_OK, "Buffers: %s of memory for each process.", size);
}

static int check_open_file_limit(void)
{
    enum { FDS_PER_CPU = 5, BASE_FD_COUNT = 200 };
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    uint64_t required_count =
        (uint64_t)buffer_sizes_get_default().cpu_count * FDS_PER_CPU + BASE_FD_COUNT;
    if (limit.rlim_max >= required_count)
        return doctor_print_result(DOCTOR_OK,
                                   "Open files: the hard limit is sufficient for LTTng.");
    return doctor_print_result(
        DOCTOR_PROBLEM,
        "LTTng needs about %" PRIu64 " open files for each process, and the "
        "hard limit is %ju. Raise it (ulimit -Hn, or Docker's --ulimit nofile).",
        required_count, (uintmax_t)limit.rlim_max);
}

static int check_working_directory(void)
{
    enum { MIN_FREE_BYTES = 1 << 30 };
    g_autofree char *free_size =
        g_format_size_full(filesystem_get_free_bytes("."), G_FORMAT_SIZE_IEC_UNITS);
    if (access(".", W_OK) != 0)
        return doctor_print_result(
            DOCTOR_NOTE,
            "The current directory is not writable. Choose another for `record` with -o.");
    if (filesystem_get_free_bytes(".") < MIN_FREE_BYTES)
        return doctor_print_result(
            DOCTOR_NOTE,
            "The current directory has only %s free. For a long recording, choose another with -o.",
            free_size);
    return doctor_print_result(DOCTOR_OK, "The current directory has %s free for traces.",
                               free_size);
}

static bool is_test_trace_valid;

static void validate_test_trace(const char *trace_directory)
{
    struct read_result *result = reader_check_trace(trace_directory);
    is_test_trace_valid = result && result->call_count > 0 && result->warnings->len == 0;
    for (guint i = 0; result && i < result->warnings->len; i++)
        log_message("%s", (const char *)result->warnings->pdata[i]);
    read_result_free(result);
}

static int check_recording(void)
{
    g_autofree char *executable = g_file_read_link("/proc/self/exe", nullptr);
    char *command[] = {executable, "doctor", DOCTOR_PROBE_OPTION, nullptr};
    g_unsetenv("BLASTRACE_INJECT");
    g_unsetenv("BLASTRACE_ONLY");
    struct launch_options options = {.command = command,
                                     .standin = true,
                                     .is_recording = true,
                                     .show_trace = validate_test_trace};
    if (record_run_command(&options) == 0 && is_test_trace_valid)
        return doctor_print_result(DOCTOR_OK, "A test recording was written and read back.");
    return doctor_print_result(
        DOCTOR_PROBLEM,
        "A test recording failed with the error above. If it comes from LTTng, install lttng-tools "
        "and liblttng-ust 2.13; later releases are not supported.");
}

int doctor_run_probe(void)
{
    void *handle = nullptr;
    int (*create)(void **) = dlsym(RTLD_DEFAULT, "cublasCreate_v2");
    int (*destroy)(void *) = dlsym(RTLD_DEFAULT, "cublasDestroy_v2");
    return !create || !destroy || create(&handle) != 0 || destroy(handle) != 0;
}

static int check_gpu(void)
{
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY);
    int (*initialize)(unsigned) = driver ? dlsym(driver, "cuInit") : nullptr;
    int (*get_device_count)(int *) = driver ? dlsym(driver, "cuDeviceGetCount") : nullptr;
    int device_count = 0;
    if (!initialize || !get_device_count || initialize(0) != 0 ||
        get_device_count(&device_count) != 0 || device_count == 0)
        return doctor_print_result(DOCTOR_NOTE,
                                   "There is no usable GPU, so cuBLAS fails at its first call. "
                                   "--standin emulates cuBLAS and cuSOLVER on the CPU.");
    g_autofree char *gpus = format_count(device_count, "GPU");
    if (dlopen("libcupti.so.13", RTLD_LAZY) || dlopen("libcupti.so.12", RTLD_LAZY))
        return doctor_print_result(DOCTOR_OK, "%s, and CUPTI for exact GPU times.", gpus);
    return doctor_print_result(
        DOCTOR_NOTE,
        "%s. CUPTI is not on the library path, so exact GPU times require a copy next to the "
        "program's cuBLAS, as in the CUDA Toolkit and PyTorch.",
        gpus);
}

int doctor_check_machine(void)
{
    int problem_count = check_sessiond();
    bool has_sessiond = problem_count == 0;
    problem_count += check_buffers();
    problem_count += check_open_file_limit();
    problem_count += check_working_directory();
    problem_count += has_sessiond ? check_recording() : 0;
    return problem_count + check_gpu();
}
