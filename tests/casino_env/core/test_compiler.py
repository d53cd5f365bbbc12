"""The kernel cache, the progress bar and Ctrl-C, on tiny kernels in a package of their own."""

import errno
import gc
import importlib
import io
import multiprocessing
import os
import re
import signal
import sys
import time
from pathlib import Path

import pytest
from numba.core import codegen
from rich.console import Console
from rich.progress import Progress

from casino_env.core.compiler import cache, progress, sources

DECORATORS = "from casino_env.core.compiler.jit import inner, kernel\n"
FILES = {
    "__init__.py": "",
    "units/__init__.py": "",
    "units/size.py": "SIZE = 1\n",
    "unrelated.py": "",
    "callee.py": f"{DECORATORS}from .units import (  # a comment\n    size as s,\n)\n"
    "@inner\ndef scaled(n):\n    return s.SIZE if n == 0 else 2 * scaled(n - 1)\n",
    "caller.py": f"{DECORATORS}from tiny.callee import scaled\n"
    "@kernel\ndef call(n):\n    return scaled(n)\n",
}


class Package:
    def __init__(self, folder):
        self.folder, self.cache = folder / "tiny", folder / "cache"
        for name, text in FILES.items():
            self.write(name, text)

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)

    def forget(self):
        for name in [name for name in sys.modules if name.partition(".")[0] == "tiny"]:
            del sys.modules[name]

    def kernel(self):
        """As a new process would import it."""
        self.forget()
        return importlib.import_module("tiny.caller").call

    def start(self):
        """The kernel's answer, and whether it had to be compiled."""
        call = self.kernel()
        return call(3), not call.stats.cache_hits


@pytest.fixture
def tiny(tmp_path, monkeypatch):
    package = Package(tmp_path)
    monkeypatch.setenv("CASINO_CACHE_DIR", str(package.cache))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.syspath_prepend(tmp_path)
    progress.say_once.cache_clear()
    yield package
    package.forget()


def test_only_an_edit_to_what_a_kernel_imports_compiles_it_again(tiny):
    assert [tiny.start(), tiny.start()] == [(8, True), (8, False)]
    tiny.write("unrelated.py", "SIZE = 5\n")
    assert tiny.start() == (8, False)
    tiny.write("units/size.py", "SIZE = 10\n")
    assert tiny.start() == (80, True)


def test_an_edit_after_the_import_does_not_get_the_old_code(tiny):
    call = tiny.kernel()
    tiny.write("units/size.py", "SIZE = 10\n")
    assert call(3) == 8 and tiny.start() == (80, True)


def test_a_script_depends_on_the_files_beside_it_and_on_the_engine(tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "_ENGINE", tmp_path / "engine")
    (tmp_path / "engine").mkdir()
    script, beside, rules = (tmp_path / name for name in ("a.py", "b.py", "engine/rules.py"))
    script.write_text("import os, b\n")
    beside.write_text("if True:\n    from casino_env.rules import X\n")
    rules.write_text("X = 1\n")
    before = sources.sources_digest("__main__", script)
    rules.write_text("X = 12\n")
    assert sources.sources_digest("__main__", script) != before


def test_a_damaged_file_is_compiled_again(tiny):
    tiny.start()
    (file,) = tiny.cache.iterdir()
    whole = file.read_bytes()
    for damaged in (b"", whole[:2000], whole[:1024] + bytes(1024) + whole[2048:]):
        file.write_bytes(damaged)
        assert tiny.start() == (8, True)
    assert tiny.start() == (8, False)


def test_a_full_cache_is_used_without_writing(tiny, monkeypatch, capsys):
    tiny.start()
    capsys.readouterr()

    def refuse(*_, **__):
        raise OSError(errno.EROFS, "Read-only file system")

    for method in ("mkdir", "write_bytes"):  # file modes would not stop root
        monkeypatch.setattr(Path, method, refuse)
    monkeypatch.setattr(os, "utime", refuse)
    assert tiny.start() == (8, False) and capsys.readouterr().err == ""


def test_with_nowhere_to_write_kernels_run_and_say_so_once(tiny, monkeypatch, capsys):
    monkeypatch.setenv("CASINO_CACHE_DIR", str(tiny.folder / "caller.py" / "cache"))
    assert [tiny.start(), tiny.start()] == [(8, True)] * 2
    assert capsys.readouterr().err.count("Set CASINO_CACHE_DIR") == 1


def age(path, days):
    os.utime(path, (time.time() - days * 24 * 3600,) * 2)


def test_kernels_and_drafts_unused_for_a_month_are_removed_at_exit(tiny, monkeypatch):
    jobs = []
    monkeypatch.setattr(cache.atexit, "register", lambda *job: jobs.append(job))
    tiny.start()
    (used,) = tiny.cache.iterdir()
    old, recent = (used.with_name(used.name.replace("call", name)) for name in ("old", "recent"))
    others = [tiny.cache / name for name in ("notes.txt", "model.nbc", f"{used.name}.bak")]
    for file in (old, old.with_suffix("." + "0" * 32), recent, *others):
        file.write_text("")
    for file in tiny.cache.iterdir():
        age(file, 29 if file == recent else 31)
    assert tiny.start() == (8, False)
    ((remove, folder),) = jobs
    remove(folder)
    assert set(tiny.cache.iterdir()) == {used, recent, *others}


def test_an_old_cache_that_nothing_was_added_to_stays_whole(tiny):
    tiny.start()
    for path in (*tiny.cache.iterdir(), tiny.cache):
        age(path, 400)
    cache.remove_unused(tiny.cache)
    assert tiny.start() == (8, False)


def test_each_processor_keeps_its_own_code_in_a_shared_folder(tiny, monkeypatch):
    def start_on(processor):
        monkeypatch.setattr(codegen.CPUCodegen, "magic_tuple", lambda _: processor)
        return tiny.start()[1]

    assert list(map(start_on, ["old", "new", "old", "new"])) == [True, True, False, False]


def test_a_log_gets_one_line_however_many_kernels_compile(tiny, capsys):
    call = tiny.kernel()
    call(3), call(3.0)
    assert capsys.readouterr().err == progress.NOTICE + "\n"


def test_a_terminal_gets_a_bar_that_fills_and_is_wiped(tiny, monkeypatch, capsys):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setattr(sys, "__stderr__", sys.stderr)
    monkeypatch.setattr(progress, "_counted", 0)
    tiny.start()
    shown = capsys.readouterr().err
    assert list(dict.fromkeys(re.findall(r"\d+%", shown))) == [
        "0%",
        "50%",
    ]  # and the kernel ends it
    assert shown.endswith("\x1b[2K") and "call" not in shown


def test_under_another_bar_there_is_only_the_line(tiny, monkeypatch, capsys):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setattr(sys, "__stderr__", sys.stderr)
    with Progress(console=Console(file=(screen := io.StringIO()), force_terminal=True, width=200)):
        tiny.start()
    assert progress.NOTICE in screen.getvalue() and capsys.readouterr().err == ""


@pytest.mark.parametrize("worker", [1, 2])
def test_only_the_first_worker_of_multiprocessing_speaks(worker, tiny, monkeypatch, capsys):
    monkeypatch.setattr(multiprocessing.current_process(), "_identity", (worker,))
    tiny.start()
    assert bool(capsys.readouterr().err) == (worker == 1)


def test_compiling_needs_no_standard_error(tiny, monkeypatch):
    monkeypatch.setattr(sys, "stderr", None)
    assert tiny.start() == (8, True)


@pytest.mark.parametrize("during", ["_set_compiled_object", "finalize", "add_ir_module"])
def test_ctrl_c_waits_for_llvm_and_leaves_a_kernel_that_works(during, tiny, monkeypatch):
    if during == "_set_compiled_object":  # which loads from the cache
        tiny.start()
    call, original, went_on = tiny.kernel(), getattr(codegen.CPUCodeLibrary, during), []

    def interrupted(*arguments):
        signal.raise_signal(signal.SIGINT)
        went_on.append(True)
        return original(*arguments)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(codegen.CPUCodeLibrary, during, interrupted)
        call(3)
    assert went_on and gc.isenabled()
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    assert call(3) == 8 and tiny.start() == (8, False)


def test_an_inner_function_cannot_be_called_from_python(tiny):
    tiny.start()
    with pytest.raises(TypeError, match="from a kernel"):
        sys.modules["tiny.callee"].scaled(3)


def test_a_kernel_without_a_file_runs_and_is_not_kept(tiny):
    namespace = {"__name__": __name__}
    exec(f"{DECORATORS}@kernel\ndef one():\n    return 1", namespace)
    assert namespace["one"]() == 1 and not tiny.cache.exists()
