"""The environments. Each is a thin layer over `batch.Batch`."""
