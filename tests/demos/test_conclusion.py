import pytest

from fullbore.core.demos.catalogue import demo_named
from fullbore.core.demos.conclusion import caveat, conclusion
from fullbore.core.demos.readings import Reading
from fullbore.core.demos.runner import StepRun


def steps_of(name, *outcomes):
    """Each outcome is a step's measured value, or a dict of its state and its reading's fields."""
    demo, steps = demo_named(name), []
    for step, outcome in zip(demo.steps, outcomes, strict=True):
        fields = {"usable_cores": 8} | (outcome if isinstance(outcome, dict) else {"value": outcome})
        steps.append(StepRun(step, fields.pop("state", "finished"), reading=Reading(**fields)))
    return steps


def said(name, *outcomes):
    return conclusion(demo_named(name), steps_of(name, *outcomes))


@pytest.mark.parametrize(
    ("rate", "words"),
    [
        (250, "2.50 times as fast as prange: 250 items a second against 100."),
        (103, "about as fast (1.03 times) as prange: 103 items a second against 100."),
        (50, "slower, only 0.500 times as fast as prange: 50 items a second against 100."),
    ],
)
def test_the_ratio_is_told_whatever_it_is(rate, words):
    assert said("kernel", 100, rate) == f"parallel_map was {words}"


def test_a_time_is_better_for_being_shorter():
    assert said("load", 6.17, 0.005).endswith(
        "1,230 times as fast as gensim's load: the first search took 5.00 ms against 6.17 s."
    )


def test_three_engines_separate_more_cores_from_faster_code():
    assert said("doc2vec", {"value": 1e6, "busy_cores": 2}, {"value": 3e6, "busy_cores": 7.9}, 24e6) == (
        "The numba engine was 24.0 times as fast as gensim's iterable mode: "
        "3.00 times from more cores, and 8.00 times from faster code."
    )


def test_a_gain_is_not_put_down_to_cores_that_were_no_busier_or_to_code_that_was_no_faster():
    sentence = said("doc2vec", {"value": 1e6, "busy_cores": 1.5}, {"value": 3e6, "busy_cores": 1.9}, 3e6)
    assert sentence.endswith(": 3.00 times from corpus-file, and 1.00 times from its code.")


def test_a_missing_engine_is_named_and_the_others_are_compared():
    sentence = said("doc2vec", 1e6, 3e6, {"state": "failed"})
    assert sentence.startswith("corpus-file was 3.00 times as fast")
    assert sentence.endswith("; the numba engine failed.")


def test_one_step_alone_gives_no_ratio():
    assert said("kernel", {"state": "out of time"}, 250) == (
        "There is no ratio, as prange ran out of time, but parallel_map reached 250 items/s."
    )


@pytest.mark.parametrize(
    ("fields", "clause"),
    [
        ({"usable_cores": 1}, "Measured on a single core."),
        ({"other_cores": 3.0}, "Measured while other programs took 3.0 of 8 cores."),
        ({"state": "skipped"}, "Measured with prange stopped early."),
        ({}, ""),
    ],
)
def test_what_bent_the_ratio_is_told(fields, clause):
    assert caveat(steps_of("kernel", {"value": 100} | fields, 250)) == clause


def test_a_failed_audit_is_part_of_the_sentence_itself():
    assert said("kernel", 100, {"value": 250, "wrong_share": 0.01}).endswith("parallel_map failed its audit.")


@pytest.mark.parametrize(
    ("share", "words"), [(0.25, "25.0% of its reads wrong"), (0.0, "none of its reads wrong this time")]
)
def test_the_shared_handle_is_blamed_only_for_what_was_counted(share, words):
    assert said("records", {"value": 10, "wrong_share": share}, {"value": 200, "wrong_share": 0.0}) == (
        f"The shared handle got {words}; IndexedRecords got none wrong and was 20.0 times as fast."
    )
