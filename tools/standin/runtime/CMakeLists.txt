# The emulated CUDA runtime.
add_module(UNSANITIZED OBJECT USES tools/standin/device)
add_dependencies(tools_standin_runtime standin_generated)
