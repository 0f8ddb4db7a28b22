"""A real dask cluster, on this machine, that breaks down in the middle of a run."""

import subprocess
import sys
import threading

import pytest

from adaptive_frontend.corpus import job

from .test_folders import manifest, write

IMPATIENT_COMMAND = """
from adaptive_frontend_apps.cli.main import main
from adaptive_frontend.corpus import cluster
cluster.WORKERLESS_SECONDS, cluster.CONNECT_SECONDS = 1, 3
main()
"""


@pytest.mark.parametrize(("lost", "message"), [("worker", "has no workers; start"), ("scheduler", "was lost; start")])
def test_the_run_ends_with_the_cause_and_blames_no_file(tmp_path, monkeypatch, lost, message):
    from distributed import LocalCluster

    reached, released = threading.Event(), threading.Event()

    def stalling(path, open_audio=job.AudioFile, **options):
        if path.name == "b.wav":
            reached.set()
            released.wait(120)
        return open_audio(path, **options)

    monkeypatch.setattr(job, "AudioFile", stalling)  # the worker is a thread of this process
    for name in "abc":
        write(tmp_path / f"in/{name}.wav")
    local = {"protocol": "tcp", "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=1, threads_per_worker=1, processes=False, **local) as cluster:
        arguments = "analyze", "in", "-o", "out", "--scheduler", cluster.scheduler_address
        with subprocess.Popen(
            [sys.executable, "-c", IMPATIENT_COMMAND, *arguments], cwd=tmp_path, stderr=subprocess.PIPE, text=True
        ) as command:
            try:
                assert reached.wait(120)
                if lost == "worker":
                    cluster.sync(cluster.workers[0].close, executor_wait=False)
                else:
                    cluster.sync(cluster.scheduler.close)
                errors = command.communicate(timeout=120)[1]
            finally:
                released.set()
                command.kill()
    assert command.returncode == 1
    assert message in errors
    assert "Traceback" not in errors, errors
    assert "distributed" not in errors, errors  # dask's own log
    assert {row["status"] for row in manifest(tmp_path / "out").values()} <= {"done"}
