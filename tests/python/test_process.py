"""How the package behaves in a process: threads, signals, forks, memory, output and MPI."""

import multiprocessing
import os
import signal
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose

import barynet
from barynet import Model

needs_mpi = pytest.mark.skipif(not barynet.with_mpi, reason="this build has no MPI")


@pytest.fixture
def slow(random):
    """Samples and queries whose search would take many minutes."""
    return random.random((20_000, 30)), random.random(20_000), random.random((500_000, 30))


def test_threads_share_a_model_while_its_values_change(random):
    points, queries = random.random((5000, 2)), random.uniform(0.1, 0.9, (20_000, 2))
    model = Model(points, points[:, 0], degree=2)

    def work(number):
        if number % 4 == 0:
            model.set_values(points[:, number // 4 % 2])
        return np.abs(model(queries)[:, np.newaxis] - queries).max(axis=0).min()

    with ThreadPoolExecutor(4) as pool:
        assert max(pool.map(work, range(24))) < 1e-10


@pytest.mark.parametrize("threads", [1, 3])
def test_ctrl_c_from_another_thread_stops_a_search_and_spares_the_model(slow, threads):
    points, values, queries = slow
    model = Model(points, values, threads=threads)
    # The timer can only run if the search has released the GIL.
    threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        model(queries)
    assert_allclose(model(points[:3]), values[:3])


def test_ctrl_c_stops_tuning(slow):
    threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        barynet.tune(slow[0][:, :12], slow[1])


def test_progress_is_heard_and_may_stop_the_work(slow):
    def stop(phase, done, total):
        raise InterruptedError(phase, 0 <= done < total == 500_000)

    with pytest.raises(InterruptedError) as raised:
        Model(*slow[:2], progress=stop)(slow[2])
    assert raised.value.args == ("search", True)


def test_nothing_is_printed_unless_asked(capfd):
    points, values = [[0, 0], [0, 0], [1, 0], [0, 1], [np.nan, 0]], [1, 2, 3, 4, 5]
    notes = Model(points, values).notes
    assert notes and capfd.readouterr() == ("", "")
    Model(points, values, progress=True)
    assert capfd.readouterr() == ("", "".join(f"barynet: {note}\n" for note in notes))


@pytest.mark.filterwarnings("ignore:.*multi-threaded")
def test_a_forked_child_uses_its_parents_model(random):
    points, queries = random.random((50_000, 2)), random.random((200_000, 2))
    model = Model(points, points[:, 0], threads=3)
    expected = model(queries)
    child = multiprocessing.get_context("fork").Process(
        target=lambda: assert_allclose(model(queries), expected, atol=1e-12))
    child.start()
    child.join(100)
    assert child.exitcode == 0


def test_contiguous_queries_and_large_results_are_not_copied(random):
    points, queries = random.random((1000, 2)), random.random((500_000, 2))
    for interpolator in Model(points, points), barynet.LinearNDInterpolator(points, points):
        tracemalloc.start()  # It sees NumPy's arrays, and not the library's.
        interpolator(queries)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < queries.nbytes / 100


def test_a_million_calls_leak_nothing(run_python):
    grown = run_python("""
        import contextlib, numpy as np, barynet
        points = np.random.default_rng(0).random((300, 2))
        model, linear = barynet.Model(points, points), barynet.LinearNDInterpolator(points, points)

        def resident_after(rounds):
            for k in range(rounds):
                for point in points[:250] * 0.9:
                    model(point), linear(*point)
                barynet.Model(points, points).predict(points, gradients=True)
                model.set_values(points)
                with contextlib.suppress(ValueError):
                    barynet.Model(points, points, degree=9)
            return int(open("/proc/self/statm").read().split()[1]) * 4096

        before = resident_after(100)
        print(resident_after(2000) - before)""").stdout
    assert int(grown) < 500_000  # Half a byte a call


def test_only_fewer_channels_load_petsc_and_start_mpi(run_python):
    run_python("""
        import sys, barynet
        assert barynet.Model([0, 1], [0, 2], degree=2)(0.5) == 1
        assert not {"scipy", "sklearn", "pandas", "mpi4py"} & set(sys.modules)
        assert "petsc" not in open("/proc/self/maps").read()
        if barynet.with_mpi:
            import mpi4py
            mpi4py.rc.initialize = False
            from mpi4py import MPI
            assert not MPI.Is_initialized()
            barynet.Model(range(9), range(9), channels=3)
            assert MPI.Is_initialized()""")


@needs_mpi
def test_a_child_can_run_mpirun_after_fewer_channels(run_python):
    run_python("""
        import os, subprocess, sys, barynet
        barynet.Model(range(9), range(9), channels=3)
        code = "from mpi4py import MPI; assert MPI.COMM_WORLD.allreduce(1) == 2"
        subprocess.run([os.environ.get("MPIEXEC", "mpirun"), "-n", "2", sys.executable, "-c", code],
                       check=True)""")


@needs_mpi
def test_ranks_share_samples_queries_and_errors(run_python, tmp_path):
    run_python("""
        import os, numpy as np, pytest, barynet
        from mpi4py import MPI
        from numpy.testing import assert_allclose
        world = MPI.COMM_WORLD
        points, queries = np.random.default_rng(0).random((2, 3000, 2))
        values = np.sin(5 * points[:, 0]) * points[:, 1]
        own = [slice(0, 1000), slice(0, 0), slice(1000, None)][world.rank]
        asked = queries[world.rank::3]
        for options, tolerance in ({"degree": 2}, 1e-12), ({"channels": 100}, 1e-8):
            model = barynet.Model(points[own], values[own], comm=world, **options)
            expected = barynet.Model(points, values, **options)(asked)
            assert_allclose(model(asked), expected, atol=tolerance)
        path = os.path.join(os.environ["FOLDER"], "model.h5")
        model.save(path)
        assert_allclose(barynet.Model.load(path, comm=world)(asked), expected, atol=1e-8)
        assert_allclose(barynet.weights(points[own], asked, comm=world) @ values,
                        barynet.weights(points, asked) @ values, atol=1e-12)
        assert_allclose(barynet.validate(points[own], values[own], comm=world).rmse,
                        barynet.validate(points, values).rmse)
        values[0] = np.inf
        with pytest.raises(ValueError, match="infinite"):
            barynet.Model(points[own], values[own], comm=world)""",
               [os.environ.get("MPIEXEC", "mpirun"), "-n", "3"], FOLDER=str(tmp_path))
