from pathlib import Path

import av
import numpy as np
import pytest
import soundfile

import helpers
import sarcasm_suite as ss
from sarcasm_suite.features.transcription import Heard, Segment, Transcriber

SUBTITLES = """1
00:00:01,000 --> 00:00:02,000
Al: green 1.

2
00:00:05,000 --> 00:00:06,000
- Bo: red 2.
- [music]

3
00:00:08,500 --> 00:00:09,500
Al: <i>green</i> 3 --> 4 &lt;b&gt;.
"""


@pytest.fixture
def episode():
    Path("words.srt").write_text(SUBTITLES)
    return helpers.write_film("my #1 show.webm", np.arange(0, 10, 0.04), [], "libvpx")


def timed(output):
    return [(row["start"], row["end"], row["turns"][-1]["text"][:5]) for row in helpers.read_lines(output)]


def test_subtitles_may_be_named_lie_beside_the_video_or_be_inside_it(cli, judge, episode):
    with av.open(episode) as film, av.open("words.srt") as words, av.open("both.mkv", "w") as both:
        tracks = [(each, both.add_stream_from_template(each.streams[0])) for each in (film, words)]
        for source, track in tracks:
            for packet in (each for each in source.demux() if each.size):
                packet.stream = track
                both.mux(packet)
    expected = [(1, 2, "green"), (5, 6, "red 2"), (8.5, 9.5, "green")]
    named = cli("explain-and-classify", episode, "--subtitles", "words.srt", "--classifier", judge)
    assert timed(named.out) == expected and "whose media this model ignores" in named.err
    assert timed(cli("explain-and-classify", "both.mkv", "--classifier", judge).out) == expected
    beside = Path("words.srt").rename(episode.with_suffix(".srt"))
    found = ss.analyse(episode, classifiers=[judge], explainer=None, targets=None, speaker="bo")
    assert [(each.start, each.video.name, len(each.turns)) for each in found] == [(5, episode.name, 2)]
    assert "is the input" in cli("explain-and-classify", episode, "--out", beside, status=2).err
    assert "is sound or video" in cli("predict", judge, episode, status=2).err


@pytest.mark.parametrize("name", ["out.srt", "out.vtt"])
def test_results_are_written_as_subtitles_whose_text_stays_text(cli, judge, trained, name):
    Path("words.srt").write_text(SUBTITLES)
    cli("explain-and-classify", "words.srt", "--classifier", judge, "--explainer", trained("moses"), "--out", name)
    with av.open(name) as written:
        assert [float(each.pts * each.time_base) for each in written.demux() if each.size] == [1, 5, 8.5]
    text = Path(name).read_text()
    _, green, red, _ = text.split("-->")
    assert [("[sarcasm: yes" in cue, "→" in cue) for cue in (green, red)] == [(False, False), (True, True)]
    assert "<b>" not in text
    assert "has none" in cli("predict", judge, "--text", "red", "--out", f"other{name}", status=2).err


def test_a_report_in_another_folder_plays_the_video(cli, judge, episode, browser):
    cli("explain-and-classify", episode, "--subtitles", "words.srt", "--classifier", judge, "--report", "out/r.html")
    with browser() as page:
        page.goto(Path("out/r.html").absolute().as_uri())
        assert page.locator("#track button").count() == 3
        page.click("#track .flagged[title*='red 2']")
        page.wait_for_function("() => document.querySelector('video').currentTime > 5.1")
        assert "red 2" in page.inner_text("#rows .current") and page.is_hidden("#unplayable")


def test_a_transcript_is_cached_and_has_only_what_was_heard(cli, judge, monkeypatch):
    windows = [
        Heard(
            [Segment(1, 3, "red and"), Segment(3, 9, "[Music]"), Segment(9, 20, "Maybe.")], [-0.1, -0.1, -2], 0, True
        ),
        Heard([Segment(0, 4, "Green."), Segment(4, 9, "la " * 40), Segment(25, 29, "Thanks!")], [-0.1] * 3, 0, False),
    ]
    monkeypatch.setattr(Transcriber, "listen", lambda _, samples: windows.pop(0))
    soundfile.write("talk.wav", np.r_[np.sin(np.arange(8000 * 40)), np.zeros(8000 * 50)], 8000)
    for _ in range(2):
        assert timed(cli("explain-and-classify", "talk.wav", "--classifier", judge).out) == [
            (1, 3, "red a"),
            (20, 24, "Green"),
        ]
    soundfile.write("quiet.wav", np.zeros(8000), 8000)
    assert "No speech" in cli("explain-and-classify", "quiet.wav", "--classifier", judge, status=2).err
