# Primitives that need only libc.
add_module()
