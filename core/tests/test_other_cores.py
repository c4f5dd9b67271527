"""Calls in other processes give their results in order, and no process outlives its use or its parent."""

import os
import subprocess
import sys

import psutil
import pytest

from a2e import other_cores
from a2e.other_cores import ProcessLost, all_cores
from testkit.processes import wait_until

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def two_cores(monkeypatch):
    monkeypatch.setattr(other_cores, "core_count", lambda: 2)


def test_results_come_in_order_from_processes_that_end_with_the_block():
    with all_cores("a test", is_worth_it=True) as pool:
        assert list(pool.map(abs, range(0, -50, -1))) == list(range(50))
        pid = pool.submit(os.getpid).result()
        with all_cores("another", is_worth_it=True) as second:
            assert second.submit(os.getpid).result() == os.getpid() != pid
    assert not psutil.pid_exists(pid)
    with all_cores("a test", is_worth_it=False) as pool:
        assert pool.submit(os.getpid).result() == os.getpid()


def test_a_process_that_dies_is_an_error_that_names_its_purpose():
    with all_cores("a test", is_worth_it=True) as pool, pytest.raises(ProcessLost, match="for a test has ended"):
        pool.submit(os._exit, 1).result()


def test_a_process_ends_when_its_parent_is_killed():
    code = "import os; from a2e.other_cores import *; p = OtherProcess('x'); print(p.call(os.getpid)); input()"
    with subprocess.Popen([sys.executable, "-uc", code], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as parent:
        child = psutil.Process(int(parent.stdout.readline()))
        parent.kill()

    def has_ended():
        try:
            return child.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_until(has_ended, "the process to end")
