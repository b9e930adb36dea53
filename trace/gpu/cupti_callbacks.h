/*
 * CUPTI driver API callbacks that attribute each kernel launch, memcpy and memset to the traced
 * call that made it. They run on the program's threads.
 */
#pragma once

#include "trace/api/call.h"
#include "trace/gpu/cupti_loader.h"

/* Subscribes to CUPTI, with only the graph callbacks enabled. */
CUptiResult cupti_callbacks_subscribe(CUpti_SubscriberHandle *subscriber);
CUptiResult cupti_callbacks_enable_launches(CUpti_SubscriberHandle subscriber, bool enable);
/* Attributes this thread's launches and captured graph nodes to the call, until it ends. */
void cupti_callbacks_begin_call(const struct call *call);
/*
 * Returns GPU_WORK_UNMEASURED without a matching cupti_callbacks_begin_call(), or if a launch may
 * have been missed during the call.
 */
enum gpu_work cupti_callbacks_end_call(const struct call *call, bool is_still_subscribed);
