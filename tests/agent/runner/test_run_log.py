import pytest

from pulumi_raycluster.agent.kept_log import KeptLog, Progress
from pulumi_raycluster.agent.runner.log_storage import Folder, LogStorage, driver_log
from pulumi_raycluster.agent.runner.run_log import Log

OUTPUT = "é the key is hunter2-and-more\nhunt".encode()
SHOWN = "é the key is [secret]\nhunt\n"


class Runners:
    """Each goes on from what the last has saved."""

    def __init__(self, path):
        self.secret, self.folder = None, Folder(str(path), "train", "run")

    def next(self, submission="first"):
        kept = KeptLog.read(self.secret, "uid") or KeptLog(Progress("uid"))
        log = Log(["hunter2-and-more"], kept, LogStorage(self.folder, "uid", kept.progress.parts))
        log.begin_driver(submission)
        return log

    def keep(self, kept):
        self.secret = kept.as_secret()

    def finish(self, log, output):
        log.copy(output)
        log.end_driver()
        log.save(self.keep)
        return KeptLog.read(self.secret, "uid").text(), b"".join(driver_log(self.folder)).decode()


@pytest.mark.parametrize("cut", [0, 1, 14, 21, 30, len(OUTPUT)])
def test_a_successor_goes_on_in_the_middle_of_a_character_or_a_secret(tmp_path, capsys, cut):
    first = (runners := Runners(tmp_path)).next()
    first.copy(OUTPUT[:cut])
    first.save(runners.keep)
    second = runners.next()
    second.copy(OUTPUT[:5])
    assert (*runners.finish(second, OUTPUT[5:]), capsys.readouterr().out) == (SHOWN,) * 3


def test_what_arrives_while_a_runner_leaves_is_printed_by_its_successor_alone(tmp_path, capsys):
    first = (runners := Runners(tmp_path)).next()
    first.copy(OUTPUT[:5])
    first.stop_copying()
    first.save(runners.keep)
    first.copy(OUTPUT[5:])
    assert (*runners.finish(runners.next(), OUTPUT), capsys.readouterr().out) == (SHOWN,) * 3


def test_the_next_attempt_skips_nothing(tmp_path):
    runners = Runners(tmp_path)
    runners.finish(runners.next(), OUTPUT)
    assert runners.finish(runners.next("second"), OUTPUT) == (SHOWN * 2,) * 2


def test_the_runners_own_line_stands_alone_and_is_blanked_and_is_not_taken_for_the_drivers(tmp_path):
    first = (runners := Runners(tmp_path)).next()
    first.copy(b"50%")
    first.write("Ray says hunter2-and-more")
    first.save(runners.keep)
    assert runners.finish(runners.next(), b"50% done\n") == ("50%\nRay says [secret]\n done\n",) * 2
