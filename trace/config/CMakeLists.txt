# Parses BLASTRACE_* and launcher variables.
add_module(USES trace/base trace/api)
