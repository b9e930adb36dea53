/* Sizes and offsets that entries.S and dispatch.h must agree on. */
#pragma once

#define ENTRY_POINT_SIZE 16

#define DISPATCH_ENABLED_FLAG 0
#define DISPATCH_REAL_FUNCTION 8
#define DISPATCH_WRAPPER 16
#define DISPATCH_SKIPPED_DEPTH_MASK 24
#define DISPATCH_ENTRY_SIZE 64
