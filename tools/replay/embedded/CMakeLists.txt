# Code that the replay worker shares with the programs of replay --emit-c.
add_module(LINKS cuda_headers)
