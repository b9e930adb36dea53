/* Collects the GPU time and devInfo of traced calls asynchronously. */
#pragma once

#include "trace/api/call.h"
#include "trace/cuda/real_api.h"

/*
 * Call after a call that initialized CUDA. Starts what the enabled events need; cheap afterwards.
 */
void gpu_start_collection(const struct call *call);
/*
 * Call before and after the real function. is_capture_only marks a call that is captured into a
 * graph while recording is paused. gpu_end_call() sets call->gpu_work.
 */
void gpu_begin_call(const struct call *call, bool is_capture_only);
void gpu_end_call(struct call *call);
/* Call after writing the call's event. Requests its devInfo, and queries pending CUDA events. */
void gpu_collect_after_call(const struct call *call, const struct real_api *real);
/*
 * For a call made while recording is paused: whether its stream is being captured. Such a call must
 * be tracked, because its graph replays may run after recording resumes.
 */
bool gpu_is_captured_call(const struct call *call, const struct real_api *real);
/* Call before the program begins a stream capture, so that CUPTI does not start during it. */
void gpu_prepare_for_capture(void);
/*
 * Call after this process pauses or resumes recording. Waits up to 3 s for the collector to apply
 * it.
 */
void gpu_wait_for_recording_state(void);
/*
 * Call before another profiler subscribes to CUPTI, which allows one subscriber. The release is
 * permanent.
 */
void gpu_release_cupti(void);
/* Waits up to 2 s for pending GPU work, then stops collection. */
void gpu_stop_collection(void);
/*
 * Call in the child of a fork, which has no collector thread and cannot use its parent's CUDA
 * state.
 */
void gpu_disable_after_fork(void);
