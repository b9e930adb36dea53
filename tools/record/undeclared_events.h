/* Removes the events that cannot be decoded because their metadata never reached the disk. */
#pragma once

/* Decodes the entire trace, and truncates each stream file before its first undecodable packet. */
void truncate_undeclared_events(const char *trace_directory);
