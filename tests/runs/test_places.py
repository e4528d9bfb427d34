"""Idle cores charged to places, on simulated runs whose true figures are known."""

from pathlib import Path

import pytest
from simulated_runs import machine, run_file, sample, stacks, staged_run, thread, trial

from fullbore.core import read_run
from fullbore.core.results.result import read_recording
from fullbore.core.runs import events as e
from fullbore.core.runs import places
from fullbore.core.runs.charges import charge

JOB = {100: e.Process("job.py", None, True)}


def places_of(folder, samples, *events, processes=JOB, cores=2):
    events = [*trial(samples, workers=cores), e.Named(processes=processes), *events]
    return read_run(run_file(folder, sorted(events, key=lambda event: event.t), on=machine(cores))).places


def named(found):
    return {places.describe(place): place.idle_core_s for place in found}


@pytest.mark.parametrize("cores", [2, 24])
def test_places_rank_by_idle_cores_and_not_by_cpu_time(tmp_path, cores):
    path = staged_run(tmp_path, cores=cores)
    assert list(named(read_run(path).places).items()) == [
        ("parse() at job.py:2 (inside json.loads)", 2 * (cores - 1)),
        ("straggle() at job.py:6", cores - 1),
        ("job.py:10", cores / 4),
    ]
    charges = charge(read_recording(path).trials[0], cores)
    assert places.rank_places(charges, "cpu_s")[0].function == "healthy"
    assert sum(each.cpu_s + each.idle_core_s for each in charges) == pytest.approx(7.25 * cores)


def test_only_the_time_within_the_intervals_is_charged_and_none_twice(tmp_path):
    [whole] = read_recording(staged_run(tmp_path)).trials
    found = places.rank_places(charge(whole, 2, [(6.4, 7), (1.6, 3), (1.9, 2.5)]))
    assert [(place.function, place.idle_core_s) for place in found] == [("straggle", 0.6), ("parse", 0.4)]


def test_a_serial_step_is_told_from_the_parallel_ones_within_one_sample(tmp_path):
    mixed = sample([thread(100, 0.3), thread(200, 0.7, pid=200), thread(201, 0.7, pid=201)])
    seen = [
        stacks(t, pid, (pid, True, "/job.py:4:healthy"), runnable=2) for t in (0.1, 0.6) for pid in (200, 201)
    ]
    seen.append(stacks(0.4, 100, (100, True, "/job.py:8:breed"), runnable=1))
    assert named(places_of(tmp_path, [mixed] * 4, *seen)) == {"breed() at job.py:8": 0.3}


def test_a_serial_step_is_told_from_the_native_threads_of_the_next_line(tmp_path):
    seen = [stacks(t, 100, (100, True, "/job.py:4:multiply"), runnable=2) for t in (0.1, 0.3, 0.6, 0.9)]
    seen.append(stacks(0.4, 100, (100, True, "/job.py:8:prepare"), runnable=1))
    found = places_of(tmp_path, [sample([thread(100, 1), thread(101, 0.7)])] * 4, *seen)
    assert named(found) == {"prepare() at job.py:8": 0.3}


def test_a_short_pause_is_told_from_the_parallel_steps_around_it(tmp_path):
    waits, workers = (100, False, "/job.py:7:<module>", "threading.py:1:wait"), (101, 102)
    seen = [
        stacks(t, 100, waits, *((n, True, "/job.py:4:healthy") for n in workers), runnable=2)
        for t in (0.1, 0.3, 0.6, 0.9)
    ]
    seen.append(stacks(0.4, 100, (100, False, "/job.py:8:<module>"), runnable=0))
    mixed = sample([thread(100, 0.0), *(thread(n, 0.7) for n in workers)])
    assert named(places_of(tmp_path, [mixed] * 4, *seen)) == {"job.py:8": 0.6}


def test_time_spent_waiting_for_a_core_is_not_the_jobs_fault(tmp_path):
    crowded = sample([thread(100, 0.4, queued=0.6), thread(101, 0.4, queued=0.6)])
    seen = stacks(1, 100, (100, True, "/job.py:4:healthy"), (101, True, "/job.py:4:healthy"))
    assert places_of(tmp_path, [crowded] * 8, seen) == []


def test_a_thread_that_naps_is_charged_for_its_naps_and_not_the_one_that_waits_for_it(tmp_path):
    join = 100, False, "/job.py:9:<module>", "threading.py:1119:join"
    seen = [
        stacks(t + offset, 100, join, (101, active, f"/job.py:{line}:fetch"))
        for t in (0, 0.25, 0.5, 0.75)
        for offset, active, line in ((0.1, False, 3), (0.2, True, 4))
    ]
    found = places_of(tmp_path, [sample([thread(101, 0.2)])] * 4, *seen)
    assert named(found) == {"fetch() at job.py:3": 1.6, "fetch() at job.py:4": 0.2}


def test_a_librarys_threads_and_workers_are_charged_to_the_line_that_waits_for_them(tmp_path):
    waits = (
        "/job.py:5:<module>",
        "sklearn/base.py:1:wrapper",
        "sklearn/search.py:9:fit",
        "threading.py:3:wait",
    )
    seen = [stacks(0.1, 100, (100, False, *waits)), stacks(0.5, 200, (200, True, "scipy/linalg.py:7:solve"))]
    processes = JOB | {200: e.Process("job.py worker", 100, True)}
    [place] = places_of(tmp_path, [sample([thread(201, 1, pid=200)])] * 4, *seen, processes=processes)
    assert place == e.Place(
        process="job.py worker",
        file="/job.py",
        line=5,
        function="<module>",
        inside="sklearn.fit",
        idle_core_s=1,
    )


@pytest.mark.parametrize(
    ("calls", "words"),
    [
        (
            ["/j.py:1:<module>", "pandas/frame.py:1:apply", "/j.py:41:score"],
            "score() at j.py:41 (inside pandas.apply)",
        ),
        (
            ["/j.py:1:<module>", "pandas/frame.py:1:apply", "/j.py:41:score", "pandas/a.py:1:__getitem__"],
            "score() at j.py:41 (inside pandas.apply)",
        ),
        (
            ["/j.py:1:<module>", "importlib/a.py:1:_load", "torch/__init__.py:1:<module>"],
            "j.py:1 (import torch)",
        ),
        (["threading.py:1:run", "/j.py:3:work"], "work() at j.py:3"),
        (["tool/main.py:1:main", "tool/parse.py:1:parse"], "tool.parse in job.py"),
    ],
)
def test_a_place_names_the_library_call_that_it_is_in(tmp_path, calls, words):
    found = places_of(tmp_path, [sample([thread(100, 1)])] * 4, stacks(0.5, 100, (100, True, *calls)))
    assert named(found) == {words: 1}


def test_another_language_is_named_by_its_process_or_thread(tmp_path):
    processes = {
        100: e.Process("sh", None, False),
        7: e.Process("gzip", 100, False),
        8: e.Process("x", 100, False),
    }
    samples = [sample([thread(7, 0.8, pid=7), thread(9, 0.1, pid=8), thread(10, 0.1, pid=8)])] * 4
    found = places_of(
        tmp_path, samples, e.Named(threads={9: "encode-1", 10: "encode-2"}), processes=processes
    )
    assert named(found) == {"gzip": 0.8, "x (encode)": 0.2}
    assert (found[0].file, found[0].line, found[0].function, found[0].inside) == (None,) * 4


def test_a_snapshot_from_far_off_names_no_place(tmp_path):
    full, serial = sample([thread(100, 1), thread(101, 1)]), sample([thread(100, 1)])
    assert (
        places_of(tmp_path, [full] * 40 + [serial] * 4, stacks(1, 100, (100, True, "/job.py:4:healthy")))
        == []
    )


def test_a_draw_of_a_long_runs_samples_stands_for_them_all(tmp_path, monkeypatch):
    monkeypatch.setattr("fullbore.core.runs.charges._MOST_SAMPLES", 100)
    seen = [stacks(t + 0.4, 100, (100, True, f"/job.py:{1 + (t >= 150)}:f")) for t in range(200)]
    found = places_of(tmp_path, [sample([thread(100, 1)])] * 800, *seen)
    assert [place.idle_core_s for place in found] == [
        pytest.approx(150, rel=0.15),
        pytest.approx(50, rel=0.4),
    ]


def test_a_stack_whose_definition_was_lost_is_left_out_and_a_circle_of_parents_ends(tmp_path):
    lost = e.StacksSeen(
        t=0.3, pid=100, threads=[(100, 5, True, True), (101, 6, True, True)], stacks={5: (77,)}
    )
    circle = {100: e.Process("a", 101, False), 101: e.Process("b", 100, False)}
    assert named(places_of(tmp_path, [sample([thread(100, 1)])] * 4, lost, processes=circle)) == {"a": 1}


def test_stored_runs_open_with_and_without_stacks():
    samples = Path(__file__).parent / "format-1"
    assert read_run(samples / "run.jsonl").places == read_run(samples / "sweep.jsonl").places == []
    result = read_run(samples / "stacks.jsonl")
    top = [(place.function, place.line) for place in result.places[:3]]
    assert (top[0], set(top[1:])) == (("straggler", 13), {("score", 17), ("<module>", 28)})
    assert result.source["/work/mixed.py"][28].strip() == "time.sleep(0.6)"
    assert "gzip" in [place.process for place in result.places]
