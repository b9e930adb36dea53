/*
 * Under a sweep, gives the command this process's stdout and stderr, wherever a launcher sends
 * them.
 */
#pragma once

#include <stdint.h>

void output_redirect_start(uint64_t process_id);
