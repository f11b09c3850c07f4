import os
import signal
import tempfile

from hypothesis import settings

# As in the actors, where these tests' arithmetic runs; they are read when the libraries load.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("PJRT_NPROC", "1")
# Many tests start a committee actor, and all would compile the same few programs.
_COMPILED = tempfile.TemporaryDirectory(prefix="simjury-tests-")
os.environ.setdefault("JAX_COMPILATION_CACHE_DIR", _COMPILED.name)
os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0.1")
# A shell starts a background job with SIGINT ignored, and the commands that tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    """Run the files that are slow throughout first, so that no process is left alone with one at the end."""
    has_quick_tests = {item.path for item in items if not item.get_closest_marker("slow")}
    items.sort(key=lambda item: item.path in has_quick_tests)
