"""The hunt for miscompilations: generated programs, run in many configurations and compared."""
