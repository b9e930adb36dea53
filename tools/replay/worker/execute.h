/* Executes the call program of a replay task. */
#pragma once

#include "tools/replay/work_queue.h"

/* Creates the CUDA context. Logs an error and returns false if no GPU is available. */
bool execute_init(const struct work_queue *work_queue);
/* Stores the result in `task`. Returns false if the context then has a sticky CUDA error. */
bool execute_task(struct replay_task *task);
