/* Includes uthash, configured not to call exit() when an allocation fails. */
#pragma once

#define HASH_NONFATAL_OOM 1
#include <uthash.h>
