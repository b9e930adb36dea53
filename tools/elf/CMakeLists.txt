# Reads ELF and DWARF: symbolizing, site matching and static-link detection.
add_module(
  USES trace/api trace/loader inject/site_pattern.h tools/common
  LINKS PkgConfig::ELFUTILS -l:libstdc++.so.6)
