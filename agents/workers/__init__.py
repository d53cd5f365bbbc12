"""One pool of processes or Ray actors, and the processes that host users' bots."""
