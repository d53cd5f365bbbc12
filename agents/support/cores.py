"""How many cores there are to use."""


def usable_cores() -> int:
    """The cores that this process may run on, or fewer if its container has a CPU quota."""
    import joblib  # slow

    return joblib.cpu_count()
