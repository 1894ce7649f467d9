"""Step A: pre-retrieval of the photos that may share a fragment with a new one."""
