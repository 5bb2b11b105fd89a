"""The small language that kernels are written in: pointers, structs, vectors and two decorators.

Kernels pass pointers and structs instead of arrays. A call then costs a register an argument, an
index needs no wrap-around test, nothing is reference-counted, and compilation is quick.
"""
