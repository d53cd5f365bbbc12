"""The same as `casino evaluate`."""

from casino_agents.cli import run_script

if __name__ == "__main__":
    run_script("evaluate")
