/* Collects the library versions and GPUs of this process, for the event blastrace:process. */
#pragma once

#include "trace/api/api.h"
#include "trace/loader/loaded_objects.h"

/* Records the path and version of a library. Calls the library's GetProperty function. */
void process_info_add_library(enum api_library library, const struct loaded_object *object);
/* Records the GPU names once the driver is initialized. Returns true if they were not yet known. */
bool process_info_add_gpus(void);
void process_info_write(void);
