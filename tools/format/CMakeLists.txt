# Formats values, calls, warnings and tables as text, CSV and JSON.
add_module(
  USES tools/common tools/read
  LINKS PkgConfig::SMARTCOLS PkgConfig::JANSSON)
