"""Installs the package as users do, outside the checkout, and uses it there.

The wheel goes into a new virtual environment that borrows only the dependencies of the current
one. The package's files are made read-only, and must not change. Then torch is hidden, and the
shipped and trained models must still play. The git URL must install the same files.
"""

import os
import shutil
import site
import subprocess
import sys
import tempfile
import venv
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PACKAGES = ("casino_env", "casino_agents")
USE = """
import sys, gymnasium, casino_env
assert "torch" not in sys.modules, "import casino_env imported torch"
assert casino_env.__file__.startswith(sys.prefix), casino_env.__file__
env = gymnasium.make("casino_env:Casino-v0", opponent="runs/quick")
_, info = env.reset(seed=0)
env.step(info["action_mask"].argmax())
"""
WITHOUT_TORCH = "import sys; sys.modules['torch'] = None\n"  # a line of a .pth file


def run(*command: object, cwd: Path) -> str:
    words = [str(word) for word in command]
    return subprocess.run(words, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


def build_wheel(scratch: Path) -> Path:
    """From a copy of the tracked files, so that no stale build folder can add to it."""
    tracked = run("git", "ls-files", "-z", cwd=ROOT).split("\0")[:-1]
    for name in tracked:
        (scratch / "source" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, scratch / "source" / name)
    run(sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "./source", cwd=scratch)
    (wheel,) = scratch.glob("*.whl")
    installs_as = {"casino_env": "casino_env", "agents": "casino_agents"}
    installs_as["configs"] = "casino_agents/configs"
    parts = (name.partition("/") for name in tracked)
    expected = {f"{installs_as[top]}/{rest}" for top, _, rest in parts if top in installs_as}
    with zipfile.ZipFile(wheel) as archive:
        found = {name for name in archive.namelist() if ".dist-info/" not in name}
    assert found == expected, f"missing {expected - found}, and unexpected {found - expected}"
    return wheel


def install(requirement: object, folder: Path) -> tuple[Path, Path]:
    """The new environment's folders of scripts and of packages."""
    venv.create(folder / "venv")
    scripts = folder / "venv" / ("Scripts" if os.name == "nt" else "bin")
    python = scripts / "python"
    pip = (sys.executable, "-m", "pip", "--python", python)
    run(*pip, "install", "-q", "--no-deps", requirement, cwd=folder)
    where = "import sysconfig; print(sysconfig.get_path('purelib'))"
    installed = Path(run(python, "-c", where, cwd=folder).strip())
    (installed / "dependencies.pth").write_text("\n".join(site.getsitepackages()))
    return scripts, installed


def files(installed: Path) -> set[Path]:
    paths = (path for name in PACKAGES for path in (installed / name).rglob("*"))
    return {path.relative_to(installed) for path in paths}


def use(scripts: Path, installed: Path, folder: Path) -> None:
    before = files(installed)
    for path in before:
        (installed / path).chmod(0o555)
    small = ("budget.decisions=1e4", "evaluation.final_decks=20", "evaluation.times=0")
    run(scripts / "casino", "train", "quick", "--set", *small, cwd=folder)
    run(scripts / "casino", "evaluate", "pretrained", "runs/quick", "--deals", "40", cwd=folder)
    run(scripts / "python", "-c", USE, cwd=folder)
    (installed / "without_torch.pth").write_text(WITHOUT_TORCH)
    players = ("champion:simulations=20", "runs/quick", "--deals", "4", "--out", "torchless")
    run(scripts / "casino", "evaluate", *players, cwd=folder)
    assert "champion" in (folder / "torchless" / "report.html").read_text("utf-8")  # by a template
    refused = subprocess.run(
        [scripts / "casino", "train", "quick"], cwd=folder, capture_output=True
    )
    assert refused.returncode == 2 and b'pip install ".[train]"' in refused.stderr, refused.stderr
    assert files(installed) == before, f"written into the package: {files(installed) - before}"


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name).resolve()
        scripts, installed = install(build_wheel(scratch), scratch / "from wheel")
        use(scripts, installed, scratch / "from wheel")
        _, from_git = install(f"git+{ROOT.as_uri()}", scratch / "from git")
        differ = files(installed) ^ files(from_git)
        assert not differ, f"only one of the wheel and the last commit installs {differ}"
    print("The wheel works, and the git URL installs the same files.")


if __name__ == "__main__":
    main()
