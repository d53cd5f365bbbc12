"""What knows nothing of Casino: settings, stored files and cores."""
