import itertools

import pytest
import simulated_runs as simulated
from compared_runs import amended, quality, read_recordings, run, server, sweep

from fullbore.core import FullboreError
from fullbore.core.charts.comparison import comparison_charts, scaling_charts, time_charts
from fullbore.core.export.html import render
from fullbore.core.results.comparison import compare
from fullbore.core.results.history import rename_run
from fullbore.core.runs import events as e

SLOW, FAST = {"engine": "iterable"}, {"engine": "corpus-file"}


def compared(*paths, **options):
    return compare(read_recordings(paths), **options)


def withheld(comparison):
    ratios = comparison.runs[1].ratios
    return {measure for measure, ratio in ratios.items() if ratio is None} - {"first_search"}


@pytest.fixture
def before(tmp_path):
    return run(tmp_path, seconds=8, busy=1, spec=SLOW)


def test_ratios_are_a_runs_figures_over_the_baselines(before, tmp_path):
    after = run(tmp_path, seconds=2, busy=2, memory=5 * 10**7, spec=FAST)
    comparison = compared(before, after)
    expected = {"time": 0.25, "throughput": 4, "cpu_time": 0.5, "busy_cores": 2, "memory": 0.5}
    assert comparison.runs[1].ratios == pytest.approx(expected | {"first_search": None})
    assert comparison.verdict == "corpus-file is 4.00x as fast as iterable, using 0.50x the memory."
    assert comparison.cautions == []
    assert comparison.settings == [("Engine", ["iterable", "corpus-file"])]
    reverse = compared(before, after, baseline=1).verdict
    assert reverse == "iterable runs at 0.25x the speed of corpus-file, using 2.00x the memory."


def test_a_difference_within_the_noise_names_no_winner(before, tmp_path):
    assert (
        compared(before, run(tmp_path, seconds=7.75, spec=FAST)).verdict
        == "corpus-file is about as fast as iterable."
    )


def test_a_gain_in_the_main_phase_is_told_apart_from_the_gain_overall(before, tmp_path):
    after = run(tmp_path, seconds=2, spec=FAST, events=[e.PhaseBegan(name="saving", items=8000)])
    after.write_text(after.read_text().replace('"trial-ended","t":2.0', '"trial-ended","t":4.0'))
    assert "is 2.00x as fast as iterable overall (4.00x while training)" in compared(before, after).verdict


def test_half_the_work_in_half_the_time_is_not_faster(before, tmp_path):
    comparison = compared(before, run(tmp_path, seconds=4, items=4000, spec=FAST))
    assert (
        comparison.verdict == "corpus-file is about as fast as iterable in words a second, on different work."
    )
    assert withheld(comparison) == {"time", "cpu_time"}
    assert "4,000 words against the baseline's 8,000" in comparison.cautions[0]


EVERYTHING = {"time", "throughput", "cpu_time", "busy_cores", "memory"}
AUDIT = e.Audited(audit=e.Audit(expected=10, missed=3, repeated=1, unit="rows"))
WRONG = e.Found(finding=e.Finding(cause="wrong-data", message="Rows differ.", evidence={}, advice=""))


@pytest.mark.parametrize(
    ("options", "without", "caution", "verdict"),
    [
        ({"status": "failed"}, EVERYTHING, "It broke.", "cannot be compared: corpus-file failed"),
        ({"events": [AUDIT]}, EVERYTHING, "3 rows missed and 1 repeated", "worked on wrong data"),
        ({"events": [WRONG]}, EVERYTHING, "worked on wrong data", "cannot be compared"),
        ({"status": "cancelled"}, {"time", "cpu_time", "memory"}, "stopped early", "in words a second"),
        ({"status": "cancelled", "items": 0}, EVERYTHING - {"busy_cores"}, "stopped", "cannot be compared"),
        ({"unit": "rows"}, {"throughput"}, "counted rows, and the baseline words", "count different things"),
        ({"phase": "running"}, {"throughput"}, "counted while running", "4.00x as fast"),
        ({"basis": "rss", "memory": 10**9}, {"memory"}, "as RSS, and the baseline's as PSS", "as iterable."),
        ({"header": {"simulated": True}}, set(), "simulated, not measured", "(simulated)."),
        ({"load": {"core_load": [100, 100]}}, set(), "other programs competed", "4.00x as fast"),
        ({"seconds": 0.5}, set(), "under a second", "16.0x as fast"),
    ],
)
def test_what_would_mislead_is_withheld_and_said(before, tmp_path, options, without, caution, verdict):
    after = run(tmp_path, **{"seconds": 2, "spec": FAST} | options)
    comparison = compared(before, after)
    assert withheld(comparison) == without
    assert [text for text in comparison.cautions if text.startswith("corpus-file: ") and caution in text]
    assert verdict in comparison.verdict
    assert withheld(compared(after, before)) == without


def test_commands_that_count_nothing_are_timed_with_a_caution_if_they_differ(tmp_path):
    first, second, third = (
        run(tmp_path, items=0, seconds=seconds, workers=workers, spec={"kind": "command", "command": words})
        for seconds, workers, words in [
            (8, 1, ["xz", "--level", "9", "a"]),
            (4, 2, ["xz", "--level", "9", "a"]),
            (2, 1, ["xz", "--level", "1", "a"]),
        ]
    )
    same, different = compared(first, second), compared(first, third)
    assert (same.verdict, same.cautions) == ("2 workers is 2.00x as fast as 1 worker.", [])
    assert different.verdict == "--level 1 is 4.00x as fast as --level 9."
    assert "no count shows that the work was equal" in different.cautions[0]


def test_different_checksums_are_called_out(tmp_path):
    runs = [run(tmp_path, events=[e.Detailed(facts={"checksum": value})]) for value in ("a1", "a1", "b2")]
    assert [text.split(":")[0] for text in compared(*runs).cautions if "different results" in text] == [
        "run C"
    ]


def test_the_checks_of_every_training_show_a_loss_but_do_not_vouch_for_quality(tmp_path):
    def checked(stable, found, **how):
        return run(tmp_path, events=[quality(**{"Stable loss": stable, "Self-retrieval": found})], **how)

    base, fast = checked(1.0, 0.8, spec=SLOW), {"seconds": 4, "spec": FAST}
    verdict = compared(base, checked(1.0, 0.75, **fast)).verdict
    assert "quality" not in verdict and "falls" not in verdict
    assert "Stable loss falls" in compared(base, checked(0.0, 0.8, **fast)).verdict


def test_a_loss_of_quality_is_in_the_verdict_though_another_score_rose(tmp_path):
    base = run(tmp_path, spec=SLOW, events=[quality(Pairs=0.6, Analogies=0.2)])
    worse = run(tmp_path, seconds=4, spec=FAST, events=[quality(Pairs=0.5, Analogies=0.4)])
    level = run(tmp_path, seconds=4, spec=FAST, events=[quality(Pairs=0.59)])
    assert compared(base, worse).verdict.endswith(", but Pairs falls from 0.600 to 0.500.")
    assert compared(base, level).verdict.endswith(", at similar quality.")
    assert dict(compared(base, worse, level).measures)["Analogies"] == [
        ("0.200", ""),
        ("0.400", "+0.200"),
        ("n/a", ""),
    ]


def test_checks_that_any_training_passes_are_no_ground_for_a_word_on_quality(tmp_path):
    sound, diverged = ([quality(**{"Text trained on": 0.9, "Stable loss": stable})] for stable in (1.0, 0.0))
    base = run(tmp_path, events=sound)
    assert "quality" not in compared(base, run(tmp_path, seconds=4, events=sound)).verdict
    assert "Stable loss falls from yes to no" in compared(base, run(tmp_path, events=diverged)).verdict


def test_among_many_the_fastest_sound_run_is_featured(tmp_path):
    runs = [run(tmp_path, workers=n, seconds=seconds) for n, seconds in ((1, 8), (2, 4), (3, 5))]
    runs.append(run(tmp_path, workers=4, seconds=1, status="failed"))
    comparison = compared(*runs)
    assert (
        comparison.verdict == "Fastest of the 3 that can be compared: 2 workers is 2.00x as fast as 1 worker."
    )
    assert [comparison.role_of(own) for own in comparison.runs] == ["before", "after", "rival", "rival"]
    assert compared(*runs[:3], baseline=1).verdict.startswith(
        "None of 3 beats the baseline: 3 workers runs at"
    )


def test_machines_that_differ_stand_side_by_side_and_name_the_runs(tmp_path):
    runs = [run(tmp_path), run(tmp_path, seconds=2, on=server(), header={"host": "big:/data"}), run(tmp_path)]
    comparison = compared(*runs)
    assert comparison.machine_keys == ["A, C", "B"]
    assert dict(comparison.machines)["Machine"] == ["simulated", "big (server)"]
    assert dict(comparison.machines)["Usable cores"] == ["2", "24"]
    assert [own.name for own in comparison.runs] == ["simulated (A)", "big", "simulated (C)"]
    assert "The machines differ" in comparison.cautions[-1]


def test_an_option_left_out_equals_its_default_and_a_saved_name_is_used(tmp_path):
    first, second = run(tmp_path), run(tmp_path, spec={"window": 5, "min_count": 2})
    rename_run(first, "Monday's")
    comparison = compared(first, second)
    assert comparison.settings == [("Minimum word count", ["5", "2"])]
    assert [own.name for own in comparison.runs] == ["Monday's", "minimum word count 2"]


def cut_short(path):
    path.write_text(path.read_text().replace('"trial-ended",', '"trial-ended","stopped_early":true,'))
    return path


def test_sweeps_meet_at_their_recommended_counts(tmp_path):
    flat = cut_short(sweep(tmp_path, {1: 100, 2: 100, 4: 90}))
    rising = cut_short(sweep(tmp_path, {1: 100, 2: 200, 4: 400}))
    comparison = compared(flat, rising)
    assert comparison.verdict == "sweep B is 4.00x as fast as sweep A in items a second."
    assert dict(comparison.settings)["Workers"] == ["1 (recommended)", "4 (recommended)"]
    assert "Time" not in dict(comparison.measures)
    lines = comparison_charts(comparison)[0].charts[0].lines
    before, after = (line for line in lines if line.key)
    assert (list(before.x), list(before.y), list(after.y)) == ([1, 2, 4], [100, 100, 90], [100, 200, 400])
    assert [list(line.x) for line in lines if line.marker == "ring"] == [[1], [4]]


def test_a_sweep_with_counts_left_to_try_says_so(tmp_path):
    whole = sweep(tmp_path, {1: 100, 2: 200})
    partial = sweep(tmp_path, {1: 100}, header={"sweep": {"workers": [1, 2]}})
    untried = [text for text in compared(whole, partial).cautions if "untried" in text]
    assert untried == ["sweep B: its budget ran out, so a better count may be untried."]


def test_a_run_is_a_point_beside_a_sweeps_curve(tmp_path):
    tuned = cut_short(sweep(tmp_path, {1: 100, 2: 200}))
    spec = {"kind": "command", "command": ["simulated", "3"]}
    single = run(
        tmp_path, workers=3, items=2400, unit="items", phase="running", on=simulated.machine(4), spec=spec
    )
    comparison = compared(tuned, single)
    assert comparison.runs[1].speedup == pytest.approx(1.5)
    point = scaling_charts(comparison).charts[0].lines[-1]
    assert (list(point.x), list(point.y)) == ([3], [300])


def test_a_long_line_is_thinned_to_its_means_and_a_closer_look_has_every_sample(tmp_path):
    samples = [simulated.sample([simulated.thread(101, index % 2)]) for index in range(4000)]
    long = simulated.run_file(tmp_path, simulated.trial(samples))
    comparison = compared(long, run(tmp_path))
    line = time_charts(comparison).charts[0].lines[0]
    assert len(line.x) <= 1024 and line.x[-1] == 1000
    assert line.y[1:-1].min() >= 0.4 and line.y[1:-1].max() <= 0.6
    assert {(t, busy) for t, busy in zip(*line.closer(500, 501), strict=True)} >= {(500.25, 0), (500.5, 1)}


def test_any_two_odd_runs_give_a_comparison_and_a_page(before, tmp_path):
    odd = [
        before,
        amended(simulated.run_file(tmp_path, status="failed")),
        amended(simulated.run_file(tmp_path, simulated.trial([]))),
        amended(simulated.run_file(tmp_path, sweep=e.Sweep(workers=(1, 2)), status="cancelled")),
        run(tmp_path, items=0, spec={"kind": "watch", "pid": 7, "program": "top"}),
        run(tmp_path, spec={"kind": "from-the-future", "depth": {"a": [1]}}),
    ]
    recordings = read_recordings(odd)
    for pair in itertools.combinations(recordings, 2):
        comparison = compare(pair)
        assert comparison.cautions
        assert comparison.verdict.startswith("Speeds cannot") or pair == (recordings[0], recordings[-1])
    assert render(compare(recordings)).count("<section") == len(odd)


def test_one_run_named_twice_is_no_comparison(before):
    with pytest.raises(FullboreError, match="two or more different"):
        compared(before, before.parent / "." / before.name)


def test_loads_are_judged_by_the_time_to_their_first_search(tmp_path):
    slow, fast = (run(tmp_path, events=[e.Detailed(facts={"first_search_s": s})]) for s in (6.0, 0.03))
    comparison = compared(slow, fast, names=["Demo load: gensim", "Demo load: mapped"])
    assert comparison.verdict == "mapped is 200x as fast as gensim to its first search."
    assert comparison.measures[0].heading == "First search"


def test_a_title_is_dropped_only_if_every_name_has_it(before, tmp_path):
    for names in (["May: old", "June: new"], ["May: old", "May"]):
        assert [own.name for own in compared(before, run(tmp_path), names=names).runs] == names


def test_time_spent_compiling_is_pointed_out(before, tmp_path):
    first_time = run(tmp_path, spec=FAST, events=[e.PhaseBegan(t=6.0, name="compiling", items=8000)])
    told = "corpus-file: 2.00 s went on compiling, which a second run may not need."
    assert told in compared(before, first_time).cautions
