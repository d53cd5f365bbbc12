"""What knows nothing of Casino: settings, callbacks and cores."""
