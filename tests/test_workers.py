"""The order in which threads take their tasks."""

import os
import sys
import threading
import time
from contextlib import suppress

import pytest

from visobj_index import Index
from visobj_index.workers import Lanes, pool


def test_patient_tasks_wait_for_all_urgent_ones_and_each_lane_keeps_its_order():
    done, gate = [], threading.Event()
    with pool(1) as threads:
        lanes = Lanes(threads)
        lanes.soon(gate.wait)
        work = [(lanes.soon if number % 2 else lanes.when_idle)(done.append, number) for number in range(6)]
        gate.set()
        for one in work:
            one.result(10)
    assert done == [1, 3, 5, 0, 2, 4]


def test_one_thread_rests_while_the_caller_needs_a_core_even_if_the_caller_fails():
    with pool(2) as threads:
        lanes, both = Lanes(threads), threading.Barrier(2, timeout=10)
        with suppress(KeyError), lanes.one_short():
            work = [lanes.when_idle(lambda: time.sleep(0.01) or threading.get_ident()) for _ in range(6)]
            used = {one.result(10) for one in work}
            raise KeyError
        assert len(used) == 1
        assert {one.result(20) for one in [lanes.soon(both.wait), lanes.soon(both.wait)]} == {0, 1}


def test_an_error_goes_to_whoever_waits_for_that_task():
    with pool(1) as threads:
        lanes = Lanes(threads)
        failing, sound = lanes.when_idle(int, "x"), lanes.soon(int, "7")
        assert sound.result(10) == 7
        with pytest.raises(ValueError, match="'x'"):
            failing.result(10)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has the policy")
def test_threads_for_long_work_are_batch_threads_and_their_caller_is_not():
    with pool(1, for_long_work=True) as threads:
        assert threads.submit(os.sched_getscheduler, 0).result(10) == os.SCHED_BATCH
    assert os.sched_getscheduler(0) == os.SCHED_OTHER


def test_an_add_leaves_the_interpreters_turns_as_they_were(db, views):
    before = sys.getswitchinterval()
    with Index(db, create=True) as index:
        assert index.add(views[0]).added == 1
    assert sys.getswitchinterval() == before
