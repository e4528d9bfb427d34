"""Runs as each Python process of a job starts, because this folder is first on PYTHONPATH.

That may be any Python, without Fullbore, so this file keeps to old syntax and imports next to nothing.
It takes its folder off `sys.path` again, and ends by running the `sitecustomize` that it stood in front of.
"""

import os
import sys

_PR_SET_PTRACER = 0x59616D61
_UNPATCHED = {"event": "details", "facts": {"gensim_patched": False}}
_BLAS = ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "BLIS_NUM_THREADS")


def _report_cores(count):
    """`Pool()` and the executors ask `os.cpu_count()`, which ignores affinity."""

    def cpu_count():
        return count

    cpu_count.__module__, cpu_count.__qualname__ = "os", "cpu_count"  # so that it can still be pickled
    os.cpu_count = cpu_count


def _yield_to_the_program(ours):
    """The thread variables stand for the machine's size, so a limit that the program sets must still win."""
    environ, count = os.environ, os.environ["FULLBORE_CORES"]
    base = environ.__class__

    def is_ours(name):
        return name in ours and environ.get(name) == count

    def pass_on(names, value):
        for name in filter(is_ours, names):
            base.__setitem__(environ, name, value)

    class Environ(base):
        def __setitem__(self, name, value):
            base.__setitem__(self, name, value)
            ours.discard(name)
            if name == "OMP_NUM_THREADS":  # BLAS obeys this, unless it has a variable of its own
                pass_on(_BLAS, value)

        def setdefault(self, key, value):
            if is_ours(key):
                self[key] = value
            return base.setdefault(self, key, value)

    environ.__class__ = Environ
    # joblib gives its workers a share of the cores each, but only in the variables that were not yet set.
    if "NUMEXPR_NUM_THREADS" in environ and "popen_loky" in " ".join(getattr(sys, "orig_argv", ())):
        shared = [name for name in ours if name.endswith("_THREADS") and name[:5] not in ("POLAR", "RAYON")]
        pass_on(shared, environ["NUMEXPR_NUM_THREADS"])
    pass_on(_BLAS, environ.get("OMP_NUM_THREADS", count))


def _print_whole_lines():
    """Unbuffered, `print` writes a line in pieces, which would mix with those of other workers."""
    if getattr(sys.stdout, "write_through", False):
        sys.stdout.reconfigure(write_through=False, line_buffering=True)  # pyright: ignore


def _allow_stack_reader(pid):
    """Let this run's supervisor, and nobody else, read this Python's stacks. See monitor/stacks/yama.py."""
    try:
        import ctypes
        import functools

        allow = functools.partial(ctypes.CDLL(None).prctl, _PR_SET_PTRACER, ctypes.c_ulong(int(pid)), 0, 0, 0)
        allow()
        os.register_at_fork(after_in_child=allow)
    except Exception:  # noqa: BLE001 - whatever this Python lacks costs the run its stacks, and the job nothing
        pass


def _serve_stacks(folder):
    """Answer from inside, where the supervisor may not read this Python. See monitor/stacks/in_process.py."""
    if sys.version_info >= (3, 8):
        __import__("fullbore_stack_server").serve_from(folder)


class _GensimWatcher:
    """An import hook that patches gensim once the program has imported it, so others pay nothing."""

    def find_spec(self, name, path=None, target=None):
        for finder in sys.meta_path if name == "gensim" else ():
            spec = (
                finder is not self and hasattr(finder, "find_spec") and finder.find_spec(name, path, target)
            )
            if spec and spec.origin and spec.loader and hasattr(spec.loader, "exec_module"):
                spec.loader.exec_module = self._followed_by_patch(spec.loader.exec_module)
            if spec:
                return spec
        return None

    @staticmethod
    def _followed_by_patch(execute):
        def exec_module(module):
            execute(module)
            if module.__name__ == "gensim":
                _patch_gensim()

        return exec_module


def _patch_gensim():
    try:
        patch_gensim = __import__("fullbore").patch_gensim  # that Python's own, which may be an older one
    except (ImportError, AttributeError):
        import json
        import shlex
        import time

        words = [sys.executable, "-m", "pip", "install", os.environ.get("FULLBORE_PATCH_GENSIM", "fullbore")]
        quote = (lambda word: '"' + word + '"' if " " in word else word) if os.name == "nt" else shlex.quote
        message = "gensim was not patched, as the program's Python lacks Fullbore. To install it, run: "
        message += " ".join(map(quote, words))
        if not (3, 11) <= sys.version_info[:2] <= (3, 13):
            message = "gensim was not patched: Fullbore needs Python 3.11 to 3.13, and the program's is "
            message += sys.version.split()[0] + "."
        sys.stderr.write(message + "\n")
        news = ({"event": "note", "message": message, "warning": True}, _UNPATCHED)
        try:  # as `progress.board` would
            with open(os.environ["FULLBORE_PROGRESS"] + ".news", "a") as file:
                file.write("".join(json.dumps(dict(item, t=time.perf_counter())) + "\n" for item in news))
        except (KeyError, OSError):
            pass
    else:
        patch_gensim()


def _run_the_users_own():
    here = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != here]
    this = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError as error:
        if getattr(error, "name", __name__) != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, this)


if os.environ.get("FULLBORE_STACK_READER"):
    _allow_stack_reader(os.environ["FULLBORE_STACK_READER"])
if os.environ.get("FULLBORE_STACK_PIPES"):
    _serve_stacks(os.environ["FULLBORE_STACK_PIPES"])
if os.environ.get("FULLBORE_CORES"):
    _report_cores(int(os.environ["FULLBORE_CORES"]))
    _yield_to_the_program(set(os.environ.get("FULLBORE_CORES_VARIABLES", "").split()))
if os.environ.get("FULLBORE_PATCH_GENSIM") and sys.version_info >= (3,):
    sys.meta_path.insert(0, _GensimWatcher())
if os.environ.get("FULLBORE_TRIAL") == "1":
    _print_whole_lines()
_run_the_users_own()
