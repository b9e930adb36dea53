/*
 * Detects callers that reach NVIDIA's libraries without the preload, and reports a warning for
 * each.
 */
#pragma once

/*
 * True under the blastrace command. Otherwise true from the first call, as no session could record
 * a warning earlier.
 */
extern _Atomic bool bypass_audit_is_enabled;

/* Scans the objects that were loaded since the previous scan. */
void bypass_audit_scan_new_objects(void);
/*
 * Scans all objects again, because lazy binding has by now resolved the imports that were called.
 */
void bypass_audit_at_exit(void);

void bypass_audit_before_dlopen(bool has_deepbind);
void bypass_audit_before_dlclose(void);
void bypass_audit_after_dlclose(void);
