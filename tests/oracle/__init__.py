"""Right answers for probes, from NumPy and the language's definition alone."""
