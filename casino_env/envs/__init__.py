"""The environments. Each is a thin layer over `runner.batch.Batch`."""
