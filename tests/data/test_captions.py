"""Captions and transcriptions: every spoken word once, from the right speaker, and nothing else."""

import pytest
from saving import read, turns

import sarcasm_suite as ss

PARKED, FENCE = "I parked the van.", "Poor fence."


def srt(*texts):
    cues = (f"{n}\n00:00:{2 * n:02},000 --> 00:00:{2 * n + 1:02},000\n{text}\n" for n, text in enumerate(texts, 1))
    return "\n".join(cues)


def vtt(*texts):
    return "WEBVTT\n\n" + srt(*texts).replace(",000 -", ".000 -").replace(",000\n", ".000\n")


def words(content, name="input"):
    return [turn.text for turn in turns(content, name)]


def scrolling(lines, with_tags, with_instants):
    """Captions in which each line appears below the one before it, and then moves up."""
    cues = []
    for number, line in enumerate(lines):
        above = lines[number - 1] if number else " "
        tagged = line.replace(" ", f"<00:00:{number:02}.500><c> ", 1) + "</c>" * (" " in line)
        end = f"00:00:{number:02}.990" if with_instants else f"00:00:{number + 1:02}.000"
        cues.append(f"00:00:{number:02}.000 --> {end}\n{above}\n{tagged if with_tags else line}\n")
        if with_instants:
            cues.append(f"{end} --> 00:00:{number + 1:02}.000\n{line}\n \n")
    return cues


@pytest.mark.parametrize("with_instants", [True, False])
def test_scrolling_captions_give_each_word_once(with_instants):
    lines = ["well that went", "no", "no", "really well", "thanks a lot"]
    as_vtt = "WEBVTT\nKind: captions\n\n" + "\n".join(scrolling(lines, True, with_instants))
    numbered = enumerate(scrolling(lines, False, with_instants), 1)
    as_srt = "\n".join(f"{number}\n{cue}" for number, cue in numbered).replace(".", ",").replace("\n \n", "\n")
    assert " ".join(words(as_vtt)) == " ".join(words(as_srt)) == " ".join(lines)


def test_words_that_are_said_twice_stay():
    said = "1\n00:00:01,000 --> 00:00:02,000\nNo.\n\n2\n00:00:02,000 --> 00:00:03,000\nNo.\n"
    assert words(said) == ["No.", "No."]


@pytest.mark.parametrize("form", [srt, vtt])
@pytest.mark.parametrize(
    ("cue", "spoken"),
    [
        ("What<00:00:02.200> a<00:00:02.400> treat.", "What a treat."),
        ("{\\an8}A {real} <i>treat</i>.", "A {real} treat."),
        ("What a\n\ntreat.", "What a treat."),
        ("I give it\n2", "I give it 2"),
        ("1984", "1984"),
        ("Bravo <slow clap>", "Bravo <slow clap>"),
        ("R&amp;D &notes", "R&D &notes"),
        ("From 00:00:01,000 to 00:00:02,000.", "From 00:00:01,000 to 00:00:02,000."),
    ],
)
def test_no_words_vanish_from_a_cue(form, cue, spoken):
    assert words(form(cue, FENCE)) == [spoken, FENCE]
    assert words(form(FENCE, cue)) == [FENCE, spoken]


TWO_CUES = {
    "no fraction": f"1\n00:00:01 --> 00:00:02,500\n{PARKED}\n\n2\n00:00:03,000 --> 00:00:04\n{FENCE}\n",
    "no empty lines": f"1\n00:00:01,000 --> 00:00:02,500\n{PARKED}\n2\n00:00:03,000 --> 00:00:04,000\n{FENCE}\n",
    "double-spaced": f"1\n\n00:00:01,0 --> 00:00:02,5\n\n{PARKED}\n\n\n\n2\n\n00:00:03,0 --> 00:00:04,0\n\n{FENCE}\n",
    "no numbers": f"00:00:01.000-->00:00:02.500\n{PARKED}\n\n00:00:03.000-->00:00:04.000 X1:4 X2:9\n{FENCE}\n",
    "a title": f"Transcript\n\n1\n00:00:01,000 --> 00:00:02,500\n{PARKED}\n\n2\n00:00:03,000 --> 00:00:04,000\n{FENCE}",
    "no leading zeros": f"WEBVTT\n\n0:0:1.0 --> 0:0:2.500\n{PARKED}\n\nNOTE x\n\nb/7\n0:0:3.0 --> 0:0:4.0\n{FENCE}\n",
    "SBV": f"0:00:01.000,0:00:02.500\n{PARKED}\n\n0:00:03.000,0:00:04.000\n{FENCE}\n",
    "TTML": '<?xml version="1.0" encoding="utf-8"?>\n<tt xmlns="http://www.w3.org/ns/ttml" xmlns:p="x" p:tickRate="10"'
    ' p:frameRate="24"><body><div begin="1s">\n<p begin="0s" end="00:00:01:12">I parked<br/>the <span>van</span>.</p>'
    f'\n<p begin="20t" dur="1000ms">{FENCE}</p></div></body></tt>',
    "Whisper's JSON": {
        "text": f" {PARKED} {FENCE}",
        "segments": [
            {"id": 0, "start": 1.0, "end": 2.5, "text": f" {PARKED}", "tokens": [1]},
            {"id": 1, "start": 3.0, "end": 4.0, "text": f" {FENCE}", "tokens": [2]},
        ],
    },
    "whisper.cpp": {
        "transcription": [
            {"offsets": {"from": 1000, "to": 2500}, "text": PARKED},
            {"offsets": {"from": 3000, "to": 4000}, "text": FENCE},
        ]
    },
    "transformers": {"chunks": [{"timestamp": [1, 2.5], "text": PARKED}, {"timestamp": [3, 4], "text": FENCE}]},
    "Whisper's TSV": f"start\tend\ttext\n1000\t2500\t{PARKED}\n3000\t4000\t{FENCE}\n",
    "Whisper's console": f"[00:01.000 --> 00:02.500]  {PARKED}\n[00:03.000 --> 00:04.000]  {FENCE}\n",
}


@pytest.mark.parametrize("form", TWO_CUES)
def test_formats_and_ways_to_write_a_time(form):
    assert [(turn.text, turn.start, turn.end) for turn in turns(TWO_CUES[form])] == [(PARKED, 1, 2.5), (FENCE, 3, 4)]


def test_a_cue_is_never_taken_for_a_table_s_header():
    assert words(srt("Message, start.", FENCE)) == ["Message, start.", FENCE]


def test_a_table_of_whole_seconds_is_not_whisper_s():
    records = read("start\tend\ttext\n1000\t1004\ta\n1005\t1009\tb\n", kind="dialogues")
    assert [(each.start, each.end) for each in records] == [(1000, 1004), (1005, 1009)]


def test_teams_writes_milliseconds_without_leading_zeros_and_names_above():
    said = turns(f"0:0:1.50 --> 0:0:2.120\nOla Berg\n{PARKED}\n0:0:3.0 --> 0:0:4.0\nLi, Ben\n{FENCE}\n")
    assert (said, said[0].start) == ([("Ola Berg", PARKED), ("Li, Ben", FENCE)], 1.05)


def test_an_odd_cue_is_counted_and_the_rest_are_read(caplog):
    assert words(srt(PARKED, "Lost.", FENCE).replace("00:00:04,000", "00:00:xx,000")) == [PARKED, FENCE]
    events = ["-0:00:01.00,0:00:02.00,D,,0,0,0,,{a note}" + PARKED, "soon,later,D,,0,0,0,,Lost."]
    events += ["0:00:02.00,0:00:03.00,D,,0,0,0,,{\\p1}m 0 0 l 9 9", f"0:00:03.00,0:00:04.00,D,,0,0,0,,{FENCE}"]
    said = turns("[Script Info]\n\n[Events]\n" + "".join(f"Dialogue: 0,{event}\n" for event in events))
    assert [(turn.text, turn.start) for turn in said] == [(PARKED, 0), (FENCE, 3)]
    assert {line for line in caplog.messages if "left out" in line} == {
        "Cues whose times can't be read, which are left out: 1."
    }


@pytest.mark.parametrize("name", ["ben li", "Li, Ben", "Ben Li (he/him)", "Ben's iPad", "Ben van der Li", "李明"])
def test_a_meeting_s_speakers_are_as_they_typed_their_names(name):
    assert turns(vtt("Ola: I parked it", f"{name}: poor fence")) == [("Ola", "I parked it"), (name, "poor fence")]


@pytest.mark.parametrize(
    ("content", "speakers"),
    [
        (srt(f"[SPEAKER_00]: {PARKED}", f"[SPEAKER_01]: {FENCE}"), ["SPEAKER_00", "SPEAKER_01"]),
        (srt(f"(Ola Berg)\n{PARKED}", f"(Ben)\n{FENCE}"), ["Ola Berg", "Ben"]),
        (vtt(PARKED, FENCE).replace("\n1\n", '\n1 "Ola" (71)\n').replace("\n2\n", '\n2 "ben" (72)\n'), ["Ola", "ben"]),
        (srt(f"OLA: {PARKED}", f"Here is the thing: {FENCE}"), ["OLA", ""]),
        (srt(f"Listen, Ben: {PARKED}", FENCE), ["", ""]),
        ({"segments": [{"start": 1, "end": 2, "text": FENCE, "speaker": "SPEAKER_03"}]}, ["SPEAKER_03"]),
    ],
)
def test_other_ways_to_name_a_speaker(content, speakers):
    assert [turn.speaker for turn in turns(content)] == speakers


@pytest.mark.parametrize(
    "content",
    [
        f"0:01\n{PARKED}\n0:03\n{FENCE}\n",
        f"[00:01.00]{PARKED}\n[00:03.00]{FENCE}\n",
        f"{{25}}{{50}}{PARKED}\n{{75}}{{99}}{FENCE}\n",
        f'<?xml version="1.0"?>\n<transcript><text start="1">{PARKED}</text></transcript>',
        f"<div>\n<p>{PARKED}</p>\n<p>{FENCE}</p>\n</div>\n",
        '<tt xmlns="http://www.w3.org/ns/ttml"><body>',
    ],
)
def test_other_lines_of_times_or_tags_are_refused(content):
    with pytest.raises(ss.SarcasmError, match="as SRT"):
        read(content)
