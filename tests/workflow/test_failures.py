"""Users' own methods, and every way in which a job can end."""

import errno
import json
import os
import re
import subprocess
import sys
import time

import pandas as pd
import psutil
import pytest

from celltransfer.benchmark import child, supervisor
from celltransfer.benchmark.jobs import Jobs, reference_key
from celltransfer.benchmark.prepare import prepare_pair, prepare_reference

HOG = f"{sys.executable} -c \"import time; block = b'x' * 600_000_000; time.sleep(60)\""


def documented_example(root, folder):
    """Saves the script and the config that the manual shows."""
    page = (root / "docs/extending.md").read_text()
    (folder / "centroid.py").write_text(re.search(r"```python\n(# centroid.py.*?)```", page, re.DOTALL)[1])
    return re.search(r"```yaml\n(# my_methods.yaml.*?)```", page, re.DOTALL)[1]


def test_failures_become_rows_and_can_be_retried(snakemake, sheet, root, tmp_path):
    # The first fails until a file exists; the second takes its supervisor down with it, once.
    (tmp_path / "crash.sh").write_text('echo half > "$2"; test -e mended && exec python3 centroid.py "$@"; exit 3')
    (tmp_path / "killed.sh").write_text(
        'test -e once && exec python3 centroid.py "$@"; touch once; kill -9 $(cut -d" " -f4 /proc/$PPID/stat); sleep 60'
    )
    extra = "".join(f"  {name}:\n    command: sh {name}.sh {{input}} {{output}}\n" for name in ("crash", "killed"))
    (tmp_path / "my_methods.yaml").write_text(documented_example(root, tmp_path) + extra)
    arguments = ("--configfile", "my_methods.yaml")
    config = {"pairs": sheet(), "methods": "centroid,crash,killed", "seeds": 0}

    def scores():
        return pd.read_csv(tmp_path / "results/custom/scores.tsv", sep="\t", index_col="method")

    output = snakemake(tmp_path, *arguments, **config).stdout
    assert scores()["status"].to_dict() == {"centroid": "ok", "crash": "failed", "killed": "ok"}
    assert scores()["accuracy"]["centroid"] == scores()["accuracy"]["killed"] > 0.4
    assert scores()["log"]["crash"] in output.partition("1 failed: sh ended with exit status 3")[2]
    assert not (tmp_path / "results/custom/labels/one/crash.seed0.csv").exists()

    snakemake(tmp_path, "partial", *arguments, **config | {"methods": "centroid,svm"})
    assert scores()["reason"].fillna("").to_dict() == {"centroid": "", "svm": "not run yet"}

    (tmp_path / "mended").touch()
    output = snakemake(tmp_path, *arguments, **config, retry="true").stdout
    assert scores()["status"].to_dict() == dict.fromkeys(("centroid", "crash", "killed"), "ok")
    assert "method=crash" in output and "method=centroid" not in output


@pytest.fixture
def supervise(plan, sheet, root, tmp_path, monkeypatch, grant):
    """Starts the job of a registered method, or of a command, as its rule does. Returns the process and its record."""
    monkeypatch.chdir(tmp_path)
    pairs = str(sheet())

    def start(method="mine", command="true", **changes):
        jobs = Jobs(plan(pairs=pairs, methods=method, seeds=0, custom_methods={"mine": {"command": command}}))
        suite = jobs.plan.suite("custom")
        prepare_reference(**json.loads(jobs.reference(reference_key(suite.pairs["one"])).argument))
        prepare_pair(**json.loads(jobs.pair(suite, "one").argument))
        (run,) = suite.runs
        arguments = [sys.executable, root / "scripts/run_method.py", jobs.method(suite, run).argument]
        return subprocess.Popen(arguments, env=os.environ | grant | changes), suite.folder.record(run)

    return start


@pytest.mark.parametrize(
    ("job", "status", "reason"),
    [
        ({"command": "sleep 60", "CELLTRANSFER_TIME_LIMIT": "0.02"}, "timeout", "time limit"),
        ({"command": HOG, "MEM_MB": "500"}, "failed", "out of memory"),
        ({"command": "sh -c 'kill -SEGV $PPID'"}, "failed", "crashed"),
        ({"command": "sh -c 'printf \"label\\nAstro\\n\" > $0' {output}"}, "failed", "one for each query cell"),
        ({"method": "tacco"}, "skipped", "--use-conda"),
        ({"method": "spcast", "GPUS": "1", "CUDA_VISIBLE_DEVICES": ""}, "failed", "(?i)cuda|gpu"),
    ],
)
def test_how_a_job_ends_is_recorded(supervise, tmp_path, job, status, reason):
    process, record = supervise(**job)
    assert process.wait() == 0
    ending = json.loads(record.read_text())
    assert ending["status"] == status and re.search(reason, ending["reason"])
    assert list(record.parent.iterdir()) == [record] and not (tmp_path / "results/custom/labels").exists()


def test_running_out_of_memory_asks_for_another_attempt(supervise):
    process, record = supervise(command=HOG, MEM_MB="500", ATTEMPTS_LEFT="1")
    assert process.wait() != 0 and not record.exists()


def test_a_killed_job_leaves_no_record_and_no_process(supervise, tmp_path):
    process, record = supervise(command="sh -c 'touch started; sleep 60'")
    while not (tmp_path / "started").exists() and process.poll() is None:
        time.sleep(0.05)
    descendants = psutil.Process(process.pid).children(recursive=True)
    process.kill()
    process.wait()
    alive = psutil.wait_procs(descendants, timeout=5)[1]
    assert descendants and not record.exists() and all(left.status() == psutil.STATUS_ZOMBIE for left in alive)


def test_a_full_disk_is_not_held_against_the_method(tmp_path, monkeypatch, grant):
    ending = child.describe_error(OSError(errno.ENOSPC, "No space left on device"))
    monkeypatch.setattr(os, "environ", grant)
    monkeypatch.setattr(supervisor, "first_missing", lambda records: None)
    monkeypatch.setattr(supervisor, "_run_child", lambda *arguments: ending)
    with pytest.raises(SystemExit, match="No space"):
        supervisor.supervise(str(tmp_path), {"pair": "one", "method": "svm"}, [], {}, "")
    assert not list(tmp_path.rglob("*.json"))
