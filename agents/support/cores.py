"""How many cores there are to use."""

from casino_env.support.torch_threads import one_torch_thread

__all__ = ["one_torch_thread", "usable_cores"]


def usable_cores() -> int:
    """The cores that this process may run on, or fewer if its container has a CPU quota."""
    import joblib  # slow

    return joblib.cpu_count()
