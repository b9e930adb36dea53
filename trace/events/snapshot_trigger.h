/* Under --keep-last, asks the command for a snapshot at the first failure of each kind. */
#pragma once

#include "trace/api/call.h"
#include "trace/cuda/real_api.h"
#include "trace/ipc/retention_state.h"

/* Call after the failed call's event is written. Does not wait for the snapshot. */
void snapshot_trigger_on_failure(const struct call *call, const struct real_api *real_api);
/* For a call that returned success, and whose devInfo was later read as non-zero. */
void snapshot_trigger_on_dev_info(uint64_t call_id, int32_t dev_info);
