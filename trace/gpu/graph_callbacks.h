/*
 * CUPTI callbacks that track the graph nodes captured from traced calls, through cloning,
 * instantiation and update. They run on the program's threads.
 */
#pragma once

#include "trace/gpu/cupti_loader.h"

CUptiResult graph_callbacks_enable(CUpti_SubscriberHandle subscriber);
/* call_id is this thread's current call, or 0. Returns true if that call has created the node. */
bool graph_callbacks_handle_node(CUpti_CallbackId callback_id, const CUpti_GraphData *graph,
                                 uint64_t call_id);
void graph_callbacks_handle_instantiation(const CUpti_CallbackData *data);
void graph_callbacks_handle_update(const CUpti_CallbackData *data);
/* Ends a call that created nodes. Its graph replays are timed only if is_complete. */
void graph_callbacks_end_call(uint64_t call_id, uint64_t stream, bool is_complete);
/* Whether any traced call in this process has been captured into a graph. */
bool graph_callbacks_has_captured_call(void);
