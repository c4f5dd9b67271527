"""When the background thread works."""

# ruff: noqa: F811
import time

import pytest

from a2e_server.startup import maintenance
from a2e_server.startup.maintenance import Maintenance
from a2e_server.web.activity import Activity
from testkit.postgres import postgres  # noqa: F401
from testkit.processes import wait_until
from testkit.stores import store, store_settings  # noqa: F401


@pytest.mark.parametrize("only_when_idle", [False, True])
def test_only_a_private_server_puts_its_work_off_until_no_request_runs(store, monkeypatch, only_when_idle):
    activity, steps = Activity(), []
    monkeypatch.setattr(maintenance, "_TICK_S", 0.01)
    monkeypatch.setattr(store.traces, "compact", lambda **_: steps.append(activity.is_idle))
    working = activity.working()
    working.__enter__()
    with Maintenance(store, activity, None, only_when_idle=only_when_idle):
        time.sleep(0.2) if only_when_idle else wait_until(lambda: steps, "a step during the request")
        assert bool(steps) != only_when_idle
        working.__exit__(None, None, None)
        wait_until(lambda: True in steps, "a step while idle")
