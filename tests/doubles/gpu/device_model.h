/* The state of the fake GPUs that driver.c needs from device_model.c. */
#pragma once

#include "tests/doubles/gpu/fake_gpu.h"

enum { FAKE_DEVICE_COUNT = 2 };

extern thread_local int current_device;
/* Incremented by each device reset. */
extern _Atomic uint64_t context_generations[FAKE_DEVICE_COUNT];

bool device_model_is_capturing(CUstream stream);
/* Returns the time at which all operations now enqueued on the stream will have completed. */
uint64_t device_model_get_idle_time_ns(CUstream stream);
/* Invalidates any active capture, as the real driver does for a call that is unsafe during one. */
void device_model_invalidate_capture(void);
