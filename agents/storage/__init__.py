"""Every stored format's version and migrations, and what a stored file may run."""
