"""Plain Python around the kernels: thresholds, planning, threads, limits and progress."""
