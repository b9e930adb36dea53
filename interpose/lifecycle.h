/* The preload's work at process startup, fork and exit. */
#pragma once

/* Reads the settings, once. A malformed setting exits the process with status 125. */
void lifecycle_initialize(void);
