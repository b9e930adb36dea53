/*
 * Reports why a trace may be incomplete or inexact. The commands that read it repeat the warning.
 */
#pragma once

/* Takes whole sentences, with the remedy if there is one. Drops duplicates; preserves errno. */
[[gnu::format(printf, 1, 2)]] void trace_warning_report(const char *format, ...);
/* Writes all warnings so far again, for an LTTng session that started after they were reported. */
void trace_warnings_rewrite(void);
