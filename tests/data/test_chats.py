"""Chats as programs export them: what people typed, in order, and nothing that the program added."""

import json
from pathlib import Path

import pytest
from saving import as_models_get, json_lines, read, turns

import sarcasm_suite as ss
from sarcasm_suite._utils import limits

PARKED, FENCE = "I parked the van.", "Poor fence."
SAID = [("Ola", PARKED), ("Ben Li", FENCE)]


def two_messages(layout):
    return "".join(layout.format(name=name, words=words) for name, words in SAID)


@pytest.mark.parametrize(
    "stamp",
    [
        "03.01.2015, 08:03:10: ",
        "1/3/15, 8:03:10 AM: ",
        "[08:03, 03/01/2025] ",
        "[8:03 pm, 3/1/2025] ",
        "[03/01, 08:03] ",
        "2025/1/3 上午8:03 - ",
        "[2025/1/3 晚上8:03:10] ",
        "3.1.2025 klo 8.03 - ",
        "03.01.25, 8:03 vorm. - ",
        "2025. 1. 3. 오후 8:03 - ",
        "03/01/2025 à 08:03 - ",
        "03/01/25 8:03 da manhã - ",
        "3/1/25, 8:03 p. m. - ",
        "3.01.25 г., 8:03 ч. - ",
        "٣\u200f/١\u200f/٢٠٢٥، ٨:٠٣ ص - ",
        "Jan 3, 2014, 8:03 PM - ",
        "\ufeff\u200e\ufeff[03.01.25, 08:03:10] ",
    ],
)
def test_whatsapp_s_stamps(stamp):
    assert turns(two_messages(stamp + "{name}: {words}\n")) == SAID


@pytest.mark.parametrize(
    ("message", "typed"),
    [
        ("IMG-20250103-WA0007.jpg (file attached)", None),
        ("VID-20250103-WA0007.mp4 (tiedosto)\nLook at that.", "Look at that."),
        ("Bill for fence.pdf (Datei angehängt)\nBill for fence.pdf", None),
        ("\u200e<attached: 00000012-PHOTO-2025-01-03.jpg>", None),
        ("Look at that. \u200e<Anhang: 00000012-PHOTO.jpg>", "Look at that."),
        ("Look at that. \u200eimage omitted", "Look at that."),
        ("Bill.pdf • \u200e2 pages \u200edocument omitted", None),
        ("2015-01-03-PHOTO-0001.jpg <attached>", None),
        ("<Multimedia omitido>", None),
        ("<Medien ausgeschlossen>", None),
        ("<省略影音内容>", None),
        ("null", None),
        ("location: https://maps.google.com/?q=1,2", None),
        ("Superb <Diese Nachricht wurde bearbeitet.>", "Superb"),
        ("<slow clap>", "<slow clap>"),
        ("<sarcasm omitted>", "<sarcasm omitted>"),
        ("See fence.com (very funny)", "See fence.com (very funny)"),
        ("You said\n[02/01, 09:00] Ola: I can park", "You said\n[02/01, 09:00] Ola: I can park"),
    ],
)
def test_whatsapp_keeps_only_what_was_typed(message, typed):
    said = turns(f"03/01/2025, 08:03 - Ola: {PARKED}\n03/01/2025, 08:04 - Ben Li: {message}\n")
    assert said[1:] == ([("Ben Li", typed)] if typed else [])


@pytest.mark.parametrize("name", ['Ben "Brakes" Li', "Ben “B” Li", 'Ben 6"'])
def test_a_whatsapp_contact_may_have_quotes(name):
    renamed = f'3/1/25, 8:02 - {name} changed the subject from "Van" to "Van: keys"\n' * (name != 'Ben 6"')
    assert turns(f"{renamed}3/1/25, 8:03 - {name}: {FENCE}\n") == [(name, FENCE)]


@pytest.mark.parametrize(
    "layout",
    [
        "[{name}] 08:03:10\n{words}\n\n",
        "08:03:10 From {name} to Everyone:\n\t{words}\n",
        "2025-01-03 08:03:10 From {name} To Everyone:\n\t{words}\n\n",
        "08:03:10\t From  {name} : {words}\n",
        "00:03:10\t{name}:\t{words}\n",
        "{name}   0:03\n{words}\n\n",
        "{name} 0:03\n{words}\n",
        "{name} (00:03):\n{words}\n\n",
        "{name}  8:03 AM\n{words}\n",
        "{name} — Today at 08:03\n{words}\n",
        "{name}, [03.01.2025 08:03]\n{words}\n\n",
        "[03/01/2025 08:03] {name}\n{words}\n\n{{Reactions}}\n👍\n\n",
        "00:00:03 {name}\n{words}\n",
        "(08:03:10 AM) {name}: {words}\n(08:03:11 AM) *** Someone left ***\n",
        "2025-01-03 08:03:10 {name}: {words}\n",
    ],
)
def test_meetings_and_chats_that_were_saved_as_text(layout):
    said = turns(two_messages(layout))
    assert said == SAID and "03" in said[0].extra["time"]


def test_a_group_s_export_may_open_with_many_system_lines():
    assert turns("3/1/25, 8:02 - Ola added Cy\n" * 30 + two_messages("3/1/25, 8:03 - {name}: {words}\n")) == SAID


def test_a_colon_among_the_words_names_nobody():
    assert turns("2025-01-03 08:03:10 Tom: Tip: brake\n2025-01-03 08:03:11 Ola: No\n")[0] == ("Tom", "Tip: brake")


def test_a_time_between_the_lines_of_a_transcript_is_no_turn():
    assert read("00:00:00\n" + two_messages("{name}: {words}\n00:05:00\n") + "Ola: So?\nCy: Hm")[0].turns[:2] == SAID


def test_a_discord_log_is_not_whatsapp_s():
    log = two_messages("[03/01/2025 08:03] {name}\n{words}\n") + "[03/01/2025 08:04] Cy: pinned it\n"
    assert turns(log)[0] == SAID[0]


def test_a_meeting_s_title_is_no_turn(caplog):
    title = "Transcript\nJanuary 3, 2025, 8:03AM\n\nOla started transcription\n\n"
    assert turns(title + two_messages("{name}   0:03\n{words}\n")) == SAID and "no turns: 3" in caplog.text


@pytest.mark.parametrize(
    "log",
    [
        "[08:03] <ola> {0}\n[08:03] *** ben joined #vans\n[08:04] <@ben> {1}\n",
        "--- Log opened Fri Jan 03 08:00:00 2025\n08:03 < ola> {0}\n08:03 -!- cy [c@x] has quit\n08:04 <+ben> {1}\n",
        "[2025-01-03 08:03:10] <ola> {0}\n[2025-01-03 08:03:11] <ben> {1}\n",
        "<ola> {0}\n<ben> {1}\n",
        "2025-01-03 08:03:10\tola\t{0}\n2025-01-03 08:03:11\t-->\tben has joined\n2025-01-03 08:03:12\t@ben\t{1}\n",
    ],
)
def test_irc(log):
    assert turns(log.format(PARKED, f"ola: {FENCE}")) == [("ola", PARKED), ("ben", f"ola: {FENCE}")]


@pytest.mark.parametrize(
    "chat",
    [
        two_messages("{name}\n{words}\n\n"),
        2 * two_messages("{name}\n{words}\n"),
        two_messages("{name}\n8:03 AM\n{words}\n"),
        two_messages("{name} 8:03\n{words}\n").lower(),
    ],
)
def test_lines_of_names_are_refused_with_a_remedy_that_works(chat):
    with pytest.raises(ss.SarcasmError, match="Name: words"):
        read(chat)
    assert read(two_messages("{name}: {words}\n"))[0].turns == SAID


@pytest.mark.parametrize(
    "posts",
    [
        ["Meeting at 10:30", "Lovely.", "Lunch moved to 12:00", "Just great."],
        ["10:30 and still no bus", "11:15 and it is raining", "Great"],
        ["Best log ever", "[08:03] <ola> I can park", "So true"],
        ["<user> thanks a lot", "<user> so kind of you"],
        ["Great", "Works well.", "Awful", "Broke at once."],
    ],
)
def test_posts_that_mention_a_time_or_a_tag_stay_posts(posts):
    Path("in.txt").write_text("\n".join(posts))
    assert [each.text for each in ss.read("in.txt")] == posts


SLACK = [
    {"type": "message", "subtype": "channel_join", "user": "U2", "text": "<@U2> has joined the channel", "ts": "1.0"},
    {"type": "message", "user": "U1", "text": PARKED, "ts": "2.0", "user_profile": {"real_name": "Ola"}},
    {"type": "message", "user": "U2", "text": FENCE, "ts": "10.0", "user_profile": {"real_name": "Ben Li"}},
]
DISCORD = [
    {"type": "GuildMemberJoin", "content": "Joined the server.", "author": {"name": "Ben Li"}},
    {"type": "Default", "content": PARKED, "author": {"name": "Ola"}, "timestamp": "2025-01-03T08:03:00+00:00"},
    {"type": "Default", "content": "", "author": {"name": "Ola"}, "attachments": [{"url": "x"}]},
    {"type": "Reply", "content": FENCE, "author": {"name": "Ben Li"}, "timestamp": "2025-01-03T08:04:00+00:00"},
]
TELEGRAM = [
    {"id": 1, "type": "service", "actor": "Ola", "action": "create_group", "text": ""},
    {"id": 2, "type": "message", "from": "Ola", "text": ["I parked ", {"type": "text_link", "text": "the van"}, "."]},
    {"id": 3, "type": "message", "from": "Ola", "photo": "photos/1.jpg", "text": ""},
    {"id": 4, "type": "message", "from": "Ben Li", "text": [{"type": "bold", "text": FENCE}]},
]
MESSENGER = [
    {"sender_name": "Ola", "timestamp_ms": 5, "content": "Reacted ð\x9f\x98\x82 to your message "},
    {"sender_name": "Ben Li", "timestamp_ms": 4, "content": FENCE},
    {"sender_name": "Ola", "timestamp_ms": 4, "content": PARKED},
    {"sender_name": "Ola", "timestamp_ms": 2, "photos": [{"uri": "1.jpg"}]},
    {"sender_name": "Ola", "timestamp_ms": 1, "content": "The call ended.", "call_duration": 9},
]
EXPORTS = {
    "Slack": SLACK,
    "Slack's API": {"ok": True, "messages": SLACK[::-1], "has_more": False},
    "Slack as JSON Lines": json_lines(SLACK),
    "Discord": {"guild": {"id": "1"}, "channel": {"name": "vans"}, "messages": DISCORD},
    "Discord's API": [
        {"type": 0, "channel_id": "7", "content": words, "author": {"username": name}, "timestamp": f"2025-01-0{day}"}
        for day, (name, words) in zip((2, 1), SAID[::-1], strict=True)
    ],
    "Telegram": {"name": "Vans", "type": "private_group", "id": 7, "messages": TELEGRAM},
    "Telegram's whole account": {"chats": {"list": [{"messages": []}, {"messages": TELEGRAM}]}},
    "Messenger": {"participants": [{"name": "Ola"}], "messages": MESSENGER, "title": "Vans"},
}


@pytest.mark.parametrize("program", EXPORTS)
def test_chat_programs_json(program):
    assert turns(EXPORTS[program]) == as_models_get("input")[0].turns == SAID
    assert [post.text for post in ss.read("input", kind="posts")] == [PARKED, FENCE]


def test_each_program_s_own_spelling_is_undone():
    marked = SLACK[2] | {"text": "<@U1> R&amp;D, see <https://x.org|this> in <#C1|vans> <!here>"}
    assert turns([SLACK[1], marked])[1].text == "@Ola R&D, see this in #vans @here"
    assert [turn.speaker for turn in turns(SLACK, columns={"speaker": "ts"})] == ["2", "10"]
    garbled = {"sender_name": "Zoë", "content": "Süß 🙄"}
    garbled = {key: text.encode().decode("latin-1") for key, text in garbled.items()}
    assert turns({"messages": [garbled | {"timestamp_ms": 1}]}) == [("Zoë", "Süß 🙄")]


def test_an_odd_message_is_counted_and_the_rest_are_read(caplog):
    odd = [None, SLACK[1] | {"text": {"a": 1}}, SLACK[1] | {"text": "half \ud83d"}]
    assert turns([*SLACK, *odd]) == SAID
    assert (
        "can't be read, which are left out: 2" in caplog.text
        and "half a character, which are left out: 1" in caplog.text
    )


def test_messages_that_someone_has_labelled_are_a_data_set():
    records = read([message | {"sarcasm": number} for number, message in enumerate(SLACK[1:])])
    assert [each.labels for each in records] == [{"sarcasm": 0}, {"sarcasm": 1}]


def test_a_chat_that_is_too_long_for_one_record_loses_nothing():
    words = "x" * (limits.RECORD_CHARACTERS // 5)
    Path("long.json").write_text(json.dumps([SLACK[1] | {"text": words}] * 6))
    assert [turn.text for part in ss.read("long.json") for turn in part.turns] == [words] * 6


def test_turns_in_json_lines_have_the_context_that_they_have_in_csv():
    from_json = read(json_lines({"speaker": name, "text": words} for name, words in SAID), "in.jsonl")
    assert from_json == read("speaker,text\n" + two_messages("{name},{words}\n"), "in.csv")
    assert [each.turns for each in as_models_get("in.jsonl")] == [SAID[:1], SAID]
