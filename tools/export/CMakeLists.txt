# Writes a timeline or an HTML page: the export command.
add_module(USES tools/common tools/read tools/format tools/report)
