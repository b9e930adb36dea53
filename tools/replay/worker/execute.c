/* Runs the setup steps, timed calls and cleanup steps of a task, and controls the L2 cache. */
#include "tools/replay/worker/execute.h"

#include "tools/replay/worker/libraries.h"
/* The inline functions in these headers must see the macros of libraries.h. */
#include "tools/common/histogram.h"
#include "tools/common/message.h"
#include "tools/format/values.h"
#include "tools/replay/embedded/algorithm.h"
#include "tools/replay/worker/invoke.h"
#include "trace/base/clock.h"

static const struct work_queue *queue;
/* As large as the L2 cache, so that restoring it from its backup evicts all other data. */
static struct array cache_flush_buffer;

bool execute_init(const struct work_queue *work_queue)
{
    queue = work_queue;
    int cache_size = 0;
    cudaError_t error = cudaFree(nullptr);
    if (!error)
        error = cudaDeviceGetAttribute(&cache_size, cudaDevAttrL2CacheSize, 0);
    cache_flush_buffer = (struct array){
        .fill_pattern = FILL_RANDOM, .needs_restore = true, .element_count = cache_size};
    if (!error && cache_size > 0 && queue->cache_state != CACHE_WARM)
        error = create_array(&cache_flush_buffer);
    return !error ||
           log_error("no GPU is available for the replay: CUDA returned %s. `blastrace replay "
                     "--standin` runs the calls on the CPU.",
                     cudaGetErrorName(error));
}

/*
 * True if the GPU model and the cublasLt version are the traced ones. Otherwise the program would
 * not have selected the traced algorithm here.
 */
static bool is_traced_configuration(void)
{
    static int cached_result = -1;
    if (cached_result >= 0)
        return cached_result;
    int version[PATCH_LEVEL + 1] = {};
    for (libraryPropertyType part = MAJOR_VERSION; part <= PATCH_LEVEL; part++)
        cublasLtGetProperty(part, &version[part]);
    g_autofree char *library = g_strdup_printf("cublasLt=%d.%d.%d", version[MAJOR_VERSION],
                                               version[MINOR_VERSION], version[PATCH_LEVEL]);
    g_auto(GStrv) libraries = g_strsplit_set(queue->traced_libraries, " ,", -1);
    /* The layout of cudaDeviceProp differs between releases, but always starts with the name. */
    alignas(16) char properties[4096] = "";
    if (*queue->traced_gpus)
        ((cudaError_t (*)(void *, int))libraries_require_symbol("cudaGetDeviceProperties"))(
            properties, 0);
    cached_result = g_strv_contains((const char *const *)libraries, library) &&
                    strstr(queue->traced_gpus, properties);
    return cached_result;
}

static bool check_cuda(struct replay_task *task, cudaError_t error, const char *operation)
{
    if (error && !*task->error_message)
        g_snprintf(task->error_message, TASK_ERROR_SIZE, "%s failed with %s", operation,
                   cudaGetErrorName(error));
    return !error;
}

static bool check_status(struct replay_task *task, const struct api_function *function,
                         int32_t status)
{
    if (status == 0 || *task->error_message)
        return status == 0;
    g_autoptr(GString) text = g_string_new(nullptr);
    if (function->id != task->function_id)
        g_string_printf(text, "%s ", function->name);
    append_status(g_string_append(text, "returned "), function, status);
    g_strlcpy(task->error_message, text->str, TASK_ERROR_SIZE);
    return false;
}

static void *resolve_function(struct replay_task *task, const struct api_function *function)
{
    void *address = libraries_find_function(function);
    if (!address && !*task->error_message)
        g_snprintf(task->error_message, TASK_ERROR_SIZE,
                   "%s is not in the libraries on LD_LIBRARY_PATH or the system library path",
                   function->name);
    return address;
}

static int32_t invoke_and_get_status(void *address, const struct program_step *step)
{
    int32_t status = invoke_function(address, step);
    if (step->function->error_channel != ERROR_CHANNEL_LEGACY)
        return status;
    return ((cublasStatus_t (*)(void))libraries_require_symbol("cublasGetError"))();
}

static bool execute_step(struct replay_task *task, struct program_step step)
{
    if (step.kind == STEP_CALL) {
        void *address = resolve_function(task, step.function);
        return address && check_status(task, step.function, invoke_and_get_status(address, &step));
    }
    if (step.kind == STEP_SELECT_ALGORITHM) {
        if (!is_traced_configuration())
            step.arguments[SELECT_ALGORITHM_ID_INDEX] = ARGUMENT_CONSTANT(-1);
        return check_status(task, &api_functions[API_cublasLtMatmulAlgoGetHeuristic],
                            invoke_function((void *)select_algorithm, &step));
    }
    struct program_variable *variable = step.arguments[0].variable;
    struct array *array = &variable->array;
    if (variable->count_variable)
        array->element_count = variable->count_variable->words[0];
    /* Little of a larger input would stay in the cache, and its backup may not fit in memory. */
    array->needs_restore |=
        queue->cache_state == CACHE_FRESH && variable->is_input &&
        array->element_count * get_element_size(array) <= 2 * cache_flush_buffer.element_count;
    g_autofree char *operation = g_strconcat("allocating ", variable->name, nullptr);
    return check_cuda(task, create_array(array), operation);
}

static bool prepare_run(struct replay_task *task, const struct call_program *program)
{
    cudaError_t error = cudaSuccess;
    if (cache_flush_buffer.backup && queue->cache_state == CACHE_FRESH)
        error = restore_array(&cache_flush_buffer);
    for (guint i = 0; !error && i < program->variables->len; i++) {
        const struct program_variable *variable = program->variables->pdata[i];
        if (!variable->c_type && variable->array.needs_restore)
            error = restore_array(&variable->array);
    }
    if (!error && cache_flush_buffer.backup && queue->cache_state == CACHE_COLD)
        error = restore_array(&cache_flush_buffer);
    return check_cuda(task, error ? error : cudaDeviceSynchronize(), "restoring the inputs");
}

static void check_dev_info(struct replay_task *task, const struct array *dev_info)
{
    g_autofree int32_t *values = g_new0(int32_t, dev_info->element_count);
    check_cuda(task,
               cudaMemcpy(values, dev_info->pointer, dev_info->element_count * sizeof *values,
                          cudaMemcpyDeviceToHost),
               "reading devInfo");
    for (size_t i = 0; i < dev_info->element_count && !*task->error_message; i++)
        if ((task->dev_info = values[i]) != 0)
            g_snprintf(task->error_message, TASK_ERROR_SIZE, "returned a devInfo of %d", values[i]);
}

static void run_timed_calls(struct replay_task *task, const struct call_program *program,
                            void *address)
{
    struct histogram wall_times_ns = {};
    while (task->started_call_count <= task->timed_run_count && prepare_run(task, program)) {
        uint64_t start_ns = clock_get_ns();
        task->started_call_count++;
        task->status = invoke_and_get_status(address, &program->call_step);
        if (!check_status(task, program->call_step.function, task->status) ||
            !check_cuda(task, cudaDeviceSynchronize(), "cudaDeviceSynchronize"))
            break;
        if (task->started_call_count > 1)
            histogram_add(&wall_times_ns, clock_get_ns() - start_ns);
    }
    if (!*task->error_message && program->dev_info)
        check_dev_info(task, &program->dev_info->array);
    task->wall_ns =
        wall_times_ns.sample_count > 0 ? histogram_get_percentile(&wall_times_ns, 50) : 0;
    histogram_clear(&wall_times_ns);
}

static void destroy_resources(struct replay_task *task, const struct call_program *program)
{
    for (guint i = 0; i < program->cleanup_steps->len; i++)
        if (get_step(program->cleanup_steps, i)->arguments[0].variable->words[0])
            execute_step(task, *get_step(program->cleanup_steps, i));
    for (guint i = 0; i < program->variables->len; i++) {
        const struct program_variable *variable = program->variables->pdata[i];
        if (!variable->c_type)
            destroy_array(&variable->array);
    }
}

bool execute_task(struct replay_task *task)
{
    struct replay_call replay_call = task->replay_call;
    replay_call.call.function = &api_functions[task->function_id];
    struct call_program *program = call_program_new(&replay_call);
    void *address = resolve_function(task, replay_call.call.function);
    bool is_ready = address;
    for (guint i = 0; is_ready && i < program->setup_steps->len; i++)
        is_ready = execute_step(task, *get_step(program->setup_steps, i));
    if (is_ready)
        run_timed_calls(task, program, address);
    destroy_resources(task, program);
    call_program_free(program);
    cudaGetLastError(); /* clears an allocation failure, which must not fail the next task */
    return cudaDeviceSynchronize() == cudaSuccess;
}
