import base64
import re
import shlex
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pytest
import simulated_runs as simulated
from compared_runs import HOSTILE, quality, read_recordings, run, server, sweep
from PySide6.QtGui import QImage

from fullbore.core.charts.layout import Box, place_labels
from fullbore.core.export.html import render
from fullbore.core.results.comparison import compare
from fullbore.core.results.repeat import repeat_command
from fullbore.core.results.run_summary import summarize
from fullbore.core.runs import events as e
from fullbore.core.runs.file import RunReader


class Page(HTMLParser):
    def __init__(self, *paths):
        super().__init__()
        recordings = read_recordings(paths)
        self.source = render(compare(recordings) if len(paths) > 1 else summarize(recordings[0]))
        self.tags, self.attributes, self.text = set(), [], ""
        self.feed(self.source)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.attributes += attrs

    def handle_data(self, data):
        self.text += data

    def svg(self, title):
        pictures = map(ElementTree.fromstring, re.findall("<svg.*?</svg>", self.source, re.DOTALL))
        return next(picture for picture in pictures if picture.get("aria-label") == title)


def test_a_runs_page_has_its_verdict_findings_machine_quality_and_command(tmp_path):
    finding = e.Found(finding=e.Finding(cause="gil", message="One at a time.", evidence={}, advice="Fork."))
    losses = [e.Measured(t=t, name="loss", value=value) for t, value in ((4, 3e6), (8, 1.5e6))]
    events = [finding, quality(Pairs=0.58), *losses]
    page = Page(run(tmp_path, on=server(4), spec={"epochs": 3}, header={"host": "big"}, events=events))
    for expected in (
        "Finished in 8.00 s, at 1.00 k words/s, with 1.0 of 4 cores busy.",
        "One at a time. Fork.",
        "A larger one",
        "Pairs 0.580",
        "1.50 M, down from 3.00 M",
        "fullbore run doc2vec --host big reviews.txt --epochs 3",
    ):
        assert expected in page.text
    assert "Last output" not in page.text and "made up" not in page.text
    assert page.svg("Loss") is not None


def test_a_line_stands_at_its_value_on_the_axis(tmp_path):
    svg = Page(run(tmp_path, on=server(24), workers=18, busy=18)).svg("Cores busy")
    levels = [float(y) for y in re.findall(r" ([\d.]+)H", svg.find("path[@class='grid']").get("d"))]
    heights = {float(y) for y in re.findall(r" ([\d.]+)", svg.find("g/path[@class='line solid']").get("d"))}
    assert [label.text for label in svg.findall("text[@class='tick end']")] == ["0", "12", "24"]
    assert list(heights) == [pytest.approx((levels[1] + levels[2]) / 2, abs=0.1)]


def test_many_cores_are_a_heatmap_with_a_row_each(tmp_path):
    svg = Page(run(tmp_path, on=server(24), workers=6, busy=6)).svg("Cores")
    picture = QImage.fromData(base64.b64decode(svg.find("image").get("href").partition(",")[2]))
    colours = [picture.pixelColor(9, row) for row in range(picture.height())]
    assert [colour.name() for colour in colours[:6]] == ["#129683"] * 6
    assert [colour.alpha() < 64 for colour in colours[6:]] == [True] * 18


def test_a_failure_shows_the_tail_of_its_log_without_colour_codes(tmp_path):
    lines = [f"line {number}." for number in range(100)] + ["\x1b[31mKeyError\x1b[0m\x07"]
    page = Page(run(tmp_path, status="failed", events=[e.Logged(lines=lines)]))
    assert "It broke." in page.text and "line 99.\nKeyError\ufffd" in page.text
    assert "line 5." not in page.text


def test_a_sweeps_page_recommends_and_a_simulated_one_says_so(tmp_path):
    page = Page(sweep(tmp_path, {1: 100, 2: 200, 4: 200}, header={"simulated": True}))
    assert "Use 2 workers: 200 items/s" in page.text and "made up, not measured" in page.text
    assert "fullbore tune command --workers 1,2,4 -- simulated {workers}" in page.text.replace("'", "")
    assert len(page.svg("Speed").findall("g/circle[@class='dot']")) == 3


@pytest.mark.parametrize("count", [1, 2])
def test_words_from_a_run_stay_text_and_nothing_is_fetched(tmp_path, count):
    def hostile(word):
        finding = e.Finding(cause=word, message=word, evidence={word: word}, advice=word)
        events = [e.Logged(lines=[word]), e.Noted(message=word), e.Found(finding=finding)]
        events += [e.Detailed(facts={word: word, "quality": {word: 1}}), e.Measured(name=word, value=1)]
        header = {"id": word, "host": word, "folder": word, "created": word, "thread_settings": {word: word}}
        spec = {"kind": "command", "command": [word]}
        events.append(e.PhaseBegan(name=word + "!", items=8000))
        return run(tmp_path, spec=spec, header=header, events=events, phase=word, unit=word, status="failed")

    page = Page(*[hostile(word) for word in (HOSTILE, "<script>alert(1)</script>")[:count]])
    assert page.text.count(HOSTILE) > 5
    assert not page.tags & {"img", "script", "link", "iframe"}
    assert not [name for name, _ in page.attributes if name.startswith("on") or name == "src"]
    assert all(value.startswith(("#", "data:")) for name, value in page.attributes if name == "href")
    assert not re.search(r"url\(|@import|https?:", page.source)


def test_the_command_repeats_a_sweep_with_its_options_and_thread_settings(tmp_path):
    options = e.Sweep(workers=(1, 2), setting="blas_threads", values=("1", "2"), budget_s=90, whole=True)
    spec = {"kind": "command", "command": ["echo", "a b; $(x)", "~"]}
    path = run(tmp_path, spec=spec, header={"thread_settings": {"OMP_NUM_THREADS": "2; x"}})
    header = RunReader(path).header
    fields = {name: getattr(header, name) for name in header.__struct_fields__}
    assert shlex.split(repeat_command(e.Header(**fields | {"sweep": options}))) == [
        *("OMP_NUM_THREADS=2; x", "fullbore", "tune", "command", "--workers", "1,2", "--budget", "90"),
        *("--vary", "blas_threads=1,2", "--whole", "--", "echo", "a b; $(x)", "~"),
    ]
    assert repeat_command(e.Header(**fields | {"spec": {"kind": "watch", "pid": 1}})) is None


def test_a_page_does_not_grow_with_the_length_of_its_run(tmp_path):
    def page_bytes(count):
        shares = np.random.default_rng(0).random(count).tolist()
        samples = [simulated.sample([simulated.thread(101, share)]) for share in shares]
        return len(Page(simulated.run_file(tmp_path, simulated.trial(samples, items_per_s=9))).source)

    assert page_bytes(4000) < 1.3 * page_bytes(1000)


def test_labels_of_lines_that_end_together_do_not_overlap():
    paths = [(np.array([0.0, 300]), np.array([95.0, 95]))] * 6
    boxes = [box for box, _ in place_labels(paths, [80] * 6, 15, Box(0, 0, 400, 100)).values()]
    tops = sorted(box.top for box in boxes)
    assert min(np.diff(tops)) >= 15 and tops[0] >= 0 and tops[-1] <= 85
    assert all(300 < box.left <= 320 for box in boxes)
