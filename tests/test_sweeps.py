import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import psutil
import pytest
from surfaces import TWO_CHAMBERS, membrane, twin_tubes

import bladderlib as bl


class Counting(ThreadPoolExecutor):
    submitted = 0

    def submit(self, *arguments):
        self.submitted += 1
        return super().submit(*arguments)


def test_local_processes_give_what_a_loop_gives(small, small_run):
    table = bl.sweep(small, {"k": [500, 1000], "c": [800]}, small_run.schedule, 0.3)
    assert table.result[1] == small_run and table.height[0] > table.height[1]


@pytest.mark.parametrize("t_end", [None, 0.2])
def test_a_sweep_takes_chambers_laws_and_fixtures_and_resumes(t_end, tmp_path):
    press = {"platen": bl.Plate((0, 0, 0.0105), (0, 0, -1))}
    model = membrane(twin_tubes(2, 4), bl.laws.Gent(1e5, 30), chambers=TWO_CHAMBERS, fixtures=press)
    drive, changes = {"left": bl.Volume(3e-6), "right": 500}, {"limit": 9, "platen.z": 0.011}
    changed = model.replace(changes)
    alone = (
        bl.simulate(changed, drive, t_end).at(t_end) if t_end else bl.equilibrium(changed, drive)
    )
    for submitted in 1, 0:
        with Counting(1) as pool:
            values = {name: [value] for name, value in changes.items()}
            table = bl.sweep(model, values, drive, t_end, executor=pool, folder=tmp_path)
        assert pool.submitted == submitted and table.volume[0] == pytest.approx(alone.volume)
        assert table["platen.force"][0] == pytest.approx(alone.forces["platen"][2])


def test_a_failure_spares_the_others_and_a_second_call_resumes(small, tmp_path):
    with Counting(1) as pool, pytest.warns(bl.ModelWarning, match="1 of 3 cases failed"):
        table = bl.sweep(small, {"pressure": [100, 9e4, 300]}, executor=pool, folder=tmp_path)
    assert "without bound" in table.error[1] and table.result[2] == bl.equilibrium(small, 300)
    with Counting(1) as pool:
        again = bl.sweep(small, {"pressure": [300, 200, 100]}, executor=pool, folder=tmp_path)
        assert pool.submitted == 1 and again.result[0] == table.result[2]
        softer = small.replace({"k": 900})
        other = bl.sweep(softer, {"pressure": [300]}, executor=pool, folder=tmp_path)
        assert pool.submitted == 2 and other.height[0] > again.height[0]


def test_a_case_is_not_resumed_for_a_mesh_that_is_marked_elsewhere(tmp_path):
    def shape(side):
        mesh = bl.sheet_mesh(5).mark("patch", lambda centres: side * centres[:, 0] > 0)
        model = bl.Bladder(mesh, bl.Shell(1e5, {"patch": 0.006, "other": 0.003}))
        with Counting(1) as pool:
            return bl.sweep(model, {"pressure": [100]}, executor=pool, folder=tmp_path).result[0]

    left, right = shape(-1).top[..., 2], shape(1).top[..., 2]
    assert np.abs(left - right).max() > 1e-3
    np.testing.assert_allclose(left, right[:, ::-1], atol=1e-8)


def test_an_interrupt_keeps_the_finished_cases(small, tmp_path):
    def interrupt():
        raise KeyboardInterrupt

    class Interrupted(Counting):
        def submit(self, *arguments):
            if self.submitted < 2:
                return super().submit(*arguments)
            return super().submit(lambda: (wait_for_files(), interrupt()))

    def wait_for_files():
        while len(list(tmp_path.glob("case_*"))) < 2:
            pass

    values = {"pressure": [100, 200, 300]}
    with Interrupted(1) as pool, pytest.raises(KeyboardInterrupt) as stopped:
        bl.sweep(small, values, executor=pool, folder=tmp_path)
    assert stopped.value.run.error.tolist() == ["", "", "interrupted"]
    assert stopped.value.run.result[1] == bl.equilibrium(small, 200)
    with Counting(1) as pool:
        assert bl.sweep(small, values, executor=pool, folder=tmp_path).height.notna().all()
    assert pool.submitted == 1


ENDLESS = """
import os, time
from bladderlib._jobs import run_cases

def job(case):
    print(os.getpid(), flush=True)
    time.sleep(600)

run_cases("waiting", job, [0], None, None, None)
"""


@pytest.mark.parametrize("ending", ["terminate", "kill"])
def test_the_workers_end_with_the_process_that_started_them(ending):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", ENDLESS], **pipes) as parent:
        worker = psutil.Process(int(parent.stdout.readline()))
        getattr(parent, ending)()
        try:
            parent.communicate(timeout=60)  # the pipes close once all that share them have gone
        except subprocess.TimeoutExpired:
            worker.kill()
            raise


def test_ctrl_c_with_cases_still_queued_ends_quietly():
    code = ENDLESS.replace("[0]", "range(500)")
    listen = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", listen + code], **pipes) as parent:
        parent.stdout.readline()
        parent.send_signal(signal.SIGINT)
        errors = parent.communicate()[1]
    assert "interrupted after 0 of 500 cases" in errors and errors.count("Traceback") == 1


def test_version_1_still_resumes(tmp_path):
    shutil.copytree(Path(__file__).parent / "samples/cases_v1", tmp_path, dirs_exist_ok=True)
    model = bl.Bladder(bl.box_mesh(3, 3, (0.5, 0.5, 0.25)), bl.Springs(1000, 800), mass=0.25)
    with Counting(1) as pool:
        table = bl.sweep(model, {"pressure": [100]}, executor=pool, folder=tmp_path)
    assert not pool.submitted
    np.testing.assert_allclose(table.result[0].x, bl.equilibrium(model, 100).x, atol=1e-9)


def test_on_a_real_dask_cluster(small):
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with (
        distributed.LocalCluster(n_workers=2, **options) as cluster,
        cluster.get_client() as client,
    ):
        table = bl.sweep(small, {"k": [500, 1000]}, 300, executor=client)
    np.testing.assert_allclose(table.result[1].x, bl.equilibrium(small, 300).x, atol=1e-10)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"values": {"k": [1, -1]}}, "must not be negative"),
        ({"values": {"colour": [1]}}, "parameter's name"),
        ({"values": {"k": []}}, "from 1 to"),
        ({"values": {"k": range(1, 1000), "c": range(1000)}}, "from 1 to"),
        ({"values": {"k": [1]}, "pressure": bl.Schedule([0], [1])}, "needs t_end"),
        ({"values": {"k": [1]}, "executor": 4}, "must be an Executor"),
    ],
)
def test_a_bad_sweep_is_refused_before_any_work(small, arguments, words):
    with pytest.raises(bl.InputError, match=words):
        bl.sweep(small, **arguments)
