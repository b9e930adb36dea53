/*
 * The hooks of a run that starts paused: the start of a graph capture, and cudaProfilerStart and
 * cudaProfilerStop, which resume and pause recording under `--capture-range cuda`.
 */
#pragma once

/* Returns what dlsym should jump to for a name that leads to those functions, or nullptr. */
void *cuda_profiler_find_hook(void *handle, const char *name);
