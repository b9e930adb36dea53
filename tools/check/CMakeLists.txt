# Runs the rules over a trace and prints the findings: the check command.
add_subdirectories()
add_module(USES tools/common tools/read tools/format tools/check/findings tools/check/rules)
