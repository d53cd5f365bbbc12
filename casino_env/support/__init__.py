"""What knows nothing of Casino: files, imports, threads and text."""
