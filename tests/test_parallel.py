import io
import itertools
import os
import threading

import pytest

from slopewise.core import parallel


def test_results_keep_their_order_when_later_ones_finish_first(monkeypatch):
    monkeypatch.setenv("SLOPEWISE_THREADS", "2")
    second_done = threading.Event()

    def work(item):
        assert item or second_done.wait(30)
        second_done.set()
        return item

    assert list(parallel.each(work, range(9), "Counting")) == list(range(9))


@pytest.mark.parametrize("threads", ["1", "2"])
def test_forks_give_results_in_order(monkeypatch, threads):
    monkeypatch.setenv("SLOPEWISE_THREADS", threads)
    assert parallel.on_forks(str, range(9)) == list("012345678")


def test_only_a_few_parts_are_held_at_once(monkeypatch):
    monkeypatch.setenv("SLOPEWISE_THREADS", "2")
    items = itertools.count()
    assert next(parallel.each(str, items, "Counting")) == "0"
    assert next(items) <= 4


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="this system has no taskset")
def test_one_thread_where_one_core_is_allowed(monkeypatch):
    monkeypatch.delenv("SLOPEWISE_THREADS", raising=False)
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        assert parallel.thread_count() == 1
    finally:
        os.sched_setaffinity(0, cores)


@pytest.mark.parametrize("terminal", [True, False])
def test_a_long_pass_draws_a_bar_only_on_a_terminal(monkeypatch, terminal):
    stream = io.StringIO()
    stream.isatty = lambda: terminal
    monkeypatch.setattr("sys.stderr", stream)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(parallel, "monotonic", itertools.count().__next__)
    assert list(parallel.with_progress(range(5), "Counting", 5)) == list(range(5))
    assert "Counting" in stream.getvalue() if terminal else stream.getvalue() == ""
