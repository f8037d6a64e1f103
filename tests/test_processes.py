import copy
import multiprocessing
import pickle
import sys
import threading

import pytest

import parsimotif as pm
from portable import CALLS, PEAKS, call_all, contents

needs_fork = pytest.mark.skipif(
    "fork" not in multiprocessing.get_all_start_methods(), reason="this system cannot fork"
)
pytestmark = pytest.mark.filterwarnings("ignore:.*multi-threaded.*:DeprecationWarning")


@pytest.fixture(scope="module")
def results():
    return call_all()


def in_child(method):
    """A child that hangs fails the test, and is ended with its pool."""
    with multiprocessing.get_context(method).Pool(1) as pool:
        return contents(pool.apply_async(call_all).get(timeout=60))


@pytest.mark.parametrize("name", CALLS)
def test_a_pickle_holds_everything(results, name):
    for value in results[name]:
        for twin in (pickle.loads(pickle.dumps(value)), copy.deepcopy(value)):
            assert contents(twin) == contents(value)
            if type(value).__module__.startswith("parsimotif.") and name != "error":
                assert twin == value


def test_every_public_class_is_pickled(results):
    public = [getattr(module, name) for module in (pm, pm.em) for name in module.__all__]
    tested = {type(value) for values in results.values() for value in values}
    assert {kind for kind in public if isinstance(kind, type)} <= tested


def test_lower_case_survives_a_pickle():
    sequences = pickle.loads(pickle.dumps(pm.Sequences(["agataaggAGATAAGG"])))
    hits = pm.scan(pm.Motif.from_sites(["AGATAAGG"]), sequences, mask_lower_case=True)
    assert hits.start.tolist() == [8]


@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods())
def test_every_call_works_in_a_child_after_a_first_call(results, method):
    assert in_child(method) == contents(results)


@needs_fork
def test_a_fork_while_another_thread_is_held_inside_a_call(results):
    inside, forked = threading.Event(), threading.Event()

    def hold(*_):
        inside.set()
        forked.wait()

    thread = threading.Thread(target=pm.discover, args=[PEAKS], kwargs={"progress": hold})
    thread.start()
    try:
        assert inside.wait(60)
        assert in_child("fork") == contents(results)
    finally:
        forked.set()
        thread.join()


@needs_fork
def test_forks_while_another_thread_makes_every_call(results):
    stop = threading.Event()

    def work():
        while not stop.is_set():
            contents(call_all())

    thread = threading.Thread(target=work)
    thread.start()
    try:
        for _ in range(5):
            assert in_child("fork") == contents(results)
    finally:
        stop.set()
        thread.join()


@needs_fork
def test_a_fork_while_another_thread_fills_a_cached_attribute(results):
    """Python 3.11's own `cached_property` holds a lock for all instances meanwhile."""
    inside, forked = threading.Event(), threading.Event()

    class Slow:
        def names(self):
            inside.set()
            forked.wait()

    thread = threading.Thread(target=lambda: pm.Sequences._wrap(Slow()).names)
    thread.start()
    try:
        assert inside.wait(60)
        assert in_child("fork") == contents(results)
    finally:
        forked.set()
        thread.join()


EXITING = """
import ctypes, threading, time, parsimotif as pm
# An exit handler in C keeps the process alive for two ticks after Python has gone.
libc = ctypes.CDLL(None)
libc.__cxa_atexit(libc.usleep, ctypes.c_void_p(120_000), None)
sequences, started = pm.Sequences(["ACGTTGCAAGGCTA" * 9] * 500), threading.Event()
def report(*progress):
    started.set()
    time.sleep({pause})
options = dict(restarts=900_000, threads=1, progress={progress})
threading.Thread(target=lambda: pm.fit_motif(sequences, 12, **options), daemon=True).start()
started.wait(0.3)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs the C library's exit handlers")
@pytest.mark.parametrize(("progress", "pause"), [(False, 0), ("report", 0), ("report", 0.08)])
def test_the_process_exits_while_a_thread_is_in_a_call(run, progress, pause):
    assert run(sys.executable, "-c", EXITING.format(progress=progress, pause=pause)) == ""
