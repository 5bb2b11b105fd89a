"""Compiled loops over integers. This is the only package that imports Numba."""
