import json
import logging
import threading
from http.client import IncompleteRead

import pytest

from pulumi_raycluster.agent.autoscaler.autoscaler import UpdateRunner
from pulumi_raycluster.agent.kubernetes import Watch
from pulumi_raycluster.agent.scaler_protocol import ScalerSettings


class Sidecar:
    def __init__(self):
        self.seconds, self.reports = 0, []
        self.objects = {name: Watch(threading.Event()) for name in ("status", "scaling")}
        self.put("scaling", "scaling.json", {"digest": "first"})
        self.runner = UpdateRunner(
            self, ScalerSettings("ml", "batch", "status", "scaling"), "head", lambda: self.seconds
        )

    def put(self, name, key, value):
        self.objects[name].value = {"data": {key: json.dumps(value)}}

    def watch(self, _resource, name, _changed):
        return self.objects[name]

    def patch(self, _resource, _name, change):
        self.reports.append(json.loads(change["data"]["autoscaler-report"]))

    def update(self, update=lambda: "a state"):
        self.runner.run(update)
        return [self.reports[-1][key] for key in ("request", "scaling", "problem")]


@pytest.fixture
def sidecar():
    return Sidecar()


def test_an_update_reports_what_it_began_with_and_not_what_came_meanwhile(sidecar):
    def update():
        sidecar.put("status", "autoscaler-request", {"id": "late", "floors": {}, "seconds": 0})
        return "a state"

    assert sidecar.update(update) == [None, "first", None]
    assert sidecar.update() == ["late", "first", None]


def test_the_groups_stay_while_their_config_map_is_being_replaced(sidecar):
    sidecar.update()
    sidecar.objects["scaling"].value = None
    assert sidecar.update() == [None, "first", None]


def test_an_error_that_ray_only_logs_is_reported_until_an_update_is_clean(sidecar):
    def update():
        record = logging.makeLogRecord({"exc_info": (KeyError, KeyError("spec"), None)})
        sidecar.runner.error_log.emit(record)
        return "a state"

    assert sidecar.update(update)[2] == "KeyError: 'spec'"
    assert sidecar.update(lambda: None)[2] == "A round ended with no result."
    assert sidecar.update()[2] is None


def test_temporary_minimums_lapse(sidecar):
    sidecar.put("status", "autoscaler-request", {"id": "1", "floors": {"cpu": 3}, "seconds": 60})
    sidecar.update()
    assert sidecar.runner.desired_state()[1] == {"cpu": 3}
    sidecar.seconds = 60
    assert sidecar.runner.desired_state()[1] == {}


def test_an_unchanged_report_is_written_only_as_a_heartbeat(sidecar):
    for sidecar.seconds in (0, 5, 10, 20):
        sidecar.update()
    assert len(sidecar.reports) == 2


def test_three_failed_updates_in_a_row_end_the_autoscaler_so_that_it_starts_afresh(sidecar):
    for state in (None, None, "a state", None, None):
        sidecar.update(lambda state=state: state)
    with pytest.raises(SystemExit):
        sidecar.update(lambda: None)


def test_a_reply_to_a_report_that_breaks_off_does_not_end_the_autoscaler(sidecar):
    def break_off(*_):
        raise IncompleteRead(b"")

    sidecar.patch = break_off
    assert sidecar.runner.run(lambda: "a state") == "a state"
