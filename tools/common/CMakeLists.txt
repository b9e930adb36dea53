# Messages, color, files, temporary directories and install paths.
add_module(
  USES trace/base trace/loader
  LINKS PkgConfig::GLIB m)
