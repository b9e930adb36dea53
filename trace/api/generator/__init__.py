"""Compiles NVIDIA's headers, their export tables and the *.txt tables into C source files."""
