/* Keeps the current setter values of each object, by process and address. */
#include "tools/replay/handle_state.h"

#include <string.h>

#include "trace/base/hash.h"

struct handle_key {
    const struct traced_process *process;
    uint64_t address;
};

/* A call takes at most two objects: a handle and a parameter object. */
struct handle_state {
    struct handle_key key;
    unsigned setting_count;
    struct handle_setting settings[MAX_HANDLE_SETTINGS / 2]; /* sorted by setter_id */
};

static guint hash_key(const void *data)
{
    const struct handle_key *key = data;
    return hash_combine((uintptr_t)key->process, key->address);
}

static gboolean are_keys_equal(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(struct handle_key)) == 0;
}

GHashTable *handle_states_new(void)
{
    return g_hash_table_new_full(hash_key, are_keys_equal, g_free, nullptr);
}

bool is_handle_setter(const struct api_function *function)
{
    const struct api_layout *layout = function->layout;
    if (function->category != CATEGORY_SETUP || layout->argument_count < 2 ||
        layout->argument_count > 3 || layout->fields[0].type != TYPE_ADDRESS)
        return false;
    return function->id == API_cublasSetWorkspace_v2 ||
           (layout->fields[1].type != TYPE_ADDRESS &&
            layout->fields[layout->argument_count - 1].type != TYPE_ADDRESS &&
            strstr(function->name, "Set") && !strstr(function->name, "IRS"));
}

static struct handle_state *get_or_create_state(GHashTable *handle_states,
                                                const struct traced_process *process,
                                                uint64_t address)
{
    struct handle_key key = {process, address};
    struct handle_state *state = g_hash_table_lookup(handle_states, &key);
    if (!state)
        g_hash_table_add(handle_states,
                         state = g_memdup2(&(struct handle_state){.key = key}, sizeof *state));
    return state;
}

static void remove_setting(struct handle_state *state, enum api_id setter_id)
{
    unsigned kept_count = 0;
    for (unsigned i = 0; i < state->setting_count; i++)
        if (state->settings[i].setter_id != setter_id)
            state->settings[kept_count++] = state->settings[i];
    state->setting_count = kept_count;
}

static void apply_setter_call(struct handle_state *state, const struct call *call)
{
    const struct api_function *function = call->function;
    struct handle_setting setting = {.setter_id = function->id};
    for (int i = 1; i < function->layout->argument_count; i++)
        if (call_has_field(call, i))
            setting.values[i - 1] = call->values[i];
    remove_setting(state, function->id);
    if (function->id == API_cublasSetWorkspace_v2)
        setting.values[0].u = setting.values[0].u != 0; /* only null or non-null matters */
    else if (function->library == LIBRARY_CUBLAS && setting.values[0].u == 0)
        return; /* 0 is the default of every cuBLAS mode */
    if (state->setting_count == G_N_ELEMENTS(state->settings))
        return;
    unsigned index = state->setting_count++;
    for (; index > 0 && state->settings[index - 1].setter_id > setting.setter_id; index--)
        state->settings[index] = state->settings[index - 1];
    state->settings[index] = setting;
}

void handle_states_update(GHashTable *handle_states, const struct traced_call *traced)
{
    const struct call *call = &traced->call;
    const struct api_function *function = call->function;
    if (call->status != 0 || function->category != CATEGORY_SETUP ||
        function->library == LIBRARY_CUBLASLT || function->layout->argument_count == 0 ||
        !call_has_field(call, 0))
        return;
    struct handle_key key = {traced->process, call->values[0].u};
    int created_field_index = api_find_pointee_field(function->layout, 0);
    if (function->id == API_cublasSetStream_v2) {
        /* NVIDIA documents that cublasSetStream resets the workspace to the default. */
        struct handle_state *state = g_hash_table_lookup(handle_states, &key);
        if (state)
            remove_setting(state, API_cublasSetWorkspace_v2);
    } else if (is_handle_setter(function)) {
        apply_setter_call(get_or_create_state(handle_states, key.process, key.address), call);
    } else if (call_has_field(call, created_field_index) && strstr(function->name, "Create")) {
        get_or_create_state(handle_states, key.process, call->values[created_field_index].u)
            ->setting_count = 0;
    } else if (strstr(function->name, "Destroy")) {
        g_hash_table_remove(handle_states, &key);
    }
}

static bool copy_object_settings(GHashTable *handle_states, const struct traced_call *traced,
                                 int field_index, struct replay_call *replay_call)
{
    if (!call_has_field(&traced->call, field_index))
        return false;
    const struct handle_state *state = g_hash_table_lookup(
        handle_states, &(struct handle_key){traced->process, traced->call.values[field_index].u});
    for (unsigned i = 0; state && i < state->setting_count; i++) {
        /* If a Destroy call is not in the trace, the state may be of another type of object. */
        const struct api_function *setter = &api_functions[state->settings[i].setter_id];
        const struct api_function *function = traced->call.function;
        if (setter->library != function->library ||
            (setter->layout->key_indexes[KEY_HANDLE] == 0) !=
                (function->layout->key_indexes[KEY_HANDLE] == field_index))
            continue;
        struct handle_setting *setting = &replay_call->settings[replay_call->setting_count++];
        *setting = state->settings[i];
        setting->object_field_index = field_index;
    }
    return state;
}

bool handle_states_copy_settings(GHashTable *handle_states, const struct traced_call *traced,
                                 struct replay_call *replay_call)
{
    const struct api_function *function = traced->call.function;
    replay_call->setting_count = 0;
    if (function->library == LIBRARY_CUBLASLT || function->is_xt ||
        !call_get_address(&traced->call, KEY_HANDLE))
        return true;
    bool is_known = copy_object_settings(handle_states, traced,
                                         function->layout->key_indexes[KEY_HANDLE], replay_call);
    if (function->library == LIBRARY_CUSOLVER)
        copy_object_settings(handle_states, traced, api_find_field(function->layout, "params"),
                             replay_call);
    return is_known || function->library == LIBRARY_CUSOLVER;
}
