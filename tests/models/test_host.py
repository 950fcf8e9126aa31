import os
import subprocess
import sys
import time
from contextlib import closing

import psutil
import pytest

from models.cancel import Cancelled, CancelToken
from models.host import Hosted, ProcessFailed


class Subject:
    def pid(self):
        return os.getpid()

    def crash(self):
        os._exit(9)

    def hang(self):
        time.sleep(60)

    def count(self, cancel):
        yield from range(10**9)


@pytest.fixture
def hosted():
    with closing(Hosted("The subject", "tests.models.test_host:Subject")) as hosted:
        yield hosted


@pytest.mark.parametrize(("method", "message"), [("crash", "stopped unexpectedly"), ("hang", "no progress")])
def test_a_crash_or_hang_is_an_error_and_the_next_call_starts_afresh(hosted, method, message):
    first = hosted.call("pid")
    with pytest.raises(ProcessFailed, match=message):
        hosted.call(method, timeout=0.5)
    assert hosted.call("pid") not in (first, os.getpid())


def test_a_stopped_stream_leaves_nothing_for_the_next_request(hosted):
    pid, cancel = hosted.call("pid"), CancelToken()
    with pytest.raises(Cancelled):
        for number in hosted.stream("count", cancel=cancel):
            if number == 3:
                cancel.cancel()
    assert hosted.call("pid") == pid


def test_a_child_exits_when_its_parent_is_killed():
    script = (
        "from models.host import Hosted; h = Hosted('x', 'tests.models.test_host:Subject'); "
        "print(h.call('pid'), flush=True); h.call('hang')"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as parent:
        child = psutil.Process(int(parent.stdout.readline()))
        parent.kill()
    _, alive = psutil.wait_procs([child], timeout=5)
    assert all(process.status() == psutil.STATUS_ZOMBIE for process in alive)
