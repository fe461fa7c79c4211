"""The JSON that Slack, Discord, Telegram, Messenger and Instagram export, as turns."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple

from sarcasm_suite.io.readers.conversations import conversation
from sarcasm_suite.io.readers.entry import EARLY, Entry, Source
from sarcasm_suite.records import Fields, entities, names, values

_SLACK_SPOKEN = (None, "thread_broadcast", "me_message", "file_share", "bot_message")
_SLACK_MARKUP = re.compile(r"<([@#!]?)([^<>|]+)(?:\|([^<>]*))?>")
_DISCORD_SPOKEN = (None, "Default", "Reply", 0, 19)
_MESSENGER_SPOKEN = (None, "Generic", "Share", "text", "link", "media")
_MESSENGER_NOTICE = re.compile(
    r"(?:.{1,60} )?[Rr]eacted \S+ to your message\s*|Liked a message|.{1,60} sent (?:an attachment|a live location)\."
)


class Program(NamedTuple):
    """How one chat program writes a message.

    Attributes:
        signature: Tells a message of this program from any other object.
        speakers: The paths at which the speaker's name may stand, the best first.
        texts: The keys under which the words may stand.
        times: The keys under which the time may stand.
        words: Takes a message, its text and the name of each user id. Returns what was typed, or "" for an event.
    """

    signature: Callable[[Fields], bool]
    speakers: tuple[str, ...]
    texts: tuple[str, ...]
    times: tuple[str, ...]
    words: Callable[[Fields, object, Mapping[str, str]], str]


def _slack_words(message: Fields, text: object, users: Mapping[str, str]) -> str:
    def shown(markup: re.Match[str]) -> str:
        sign, address, label = markup.groups()
        return sign.replace("!", "@") + (label or users.get(address, address)).lstrip("@")

    if message.get("subtype") not in _SLACK_SPOKEN:
        return ""
    return entities.decode(_SLACK_MARKUP.sub(shown, values.text(text, "text")))


def _discord_words(message: Fields, text: object, _users: Mapping[str, str]) -> str:
    return values.text(text, "text") if message.get("type") in _DISCORD_SPOKEN else ""


def _telegram_words(message: Fields, text: object, _users: Mapping[str, str]) -> str:
    """A text with a link or bold words is a list of pieces."""
    if message.get("type") != "message":
        return ""
    pieces = text if isinstance(text, list) else [text]
    return "".join(values.text(piece.get("text") if isinstance(piece, dict) else piece, "text") for piece in pieces)


def _messenger_words(message: Fields, text: object, _users: Mapping[str, str]) -> str:
    is_event = message.get("is_unsent") or message.get("isUnsent") or message.keys() & {"call_duration", "users"}
    if is_event or message.get("type") not in _MESSENGER_SPOKEN:
        return ""
    words = _as_meant(message, values.text(text, "text"))
    return "" if _MESSENGER_NOTICE.fullmatch(words) else words


def _as_meant(message: Fields, text: str) -> str:
    """Messenger and Instagram write each byte of UTF-8 as a character of its own."""
    if "sender_name" in message:
        with suppress(UnicodeError):
            return text.encode("latin-1").decode()
    return text


def _is_discord(message: Fields) -> bool:
    if not isinstance(author := message.get("author"), dict) or "content" not in message:
        return False
    return message.get("type") in ("Default", "Reply") or "channel_id" in message or "discriminator" in author


def _is_messenger(message: Fields) -> bool:
    return {"sender_name", "timestamp_ms"} <= message.keys() or {"senderName", "isUnsent"} <= message.keys()


PROGRAMS = {
    "Slack": Program(
        lambda message: message.get("type") == "message" and "ts" in message,
        ("user_profile.real_name", "user_profile.display_name", "user_profile.name", "user_name", "username", "user"),
        ("text",),
        ("ts",),
        _slack_words,
    ),
    "Discord": Program(_is_discord, ("author.name", "author.username"), ("content",), ("timestamp",), _discord_words),
    "Telegram": Program(
        lambda message: message.get("type") == "message" and {"from", "text"} <= message.keys(),
        ("from", "from_id"),
        ("text",),
        ("date_unixtime", "date"),
        _telegram_words,
    ),
    "Messenger": Program(
        _is_messenger,
        ("sender_name", "senderName"),
        ("content", "text"),
        ("timestamp_ms", "timestamp"),
        _messenger_words,
    ),
}


def chats_of(document: object) -> list[Sequence[object]]:
    """Return the lists of messages that a JSON document may hold. Telegram's export of an account has several."""
    if isinstance(document, list):
        return [document]
    if not isinstance(document, dict):
        return []
    chats = next(iter(names.nested(document, "chats.list")), [document])
    lists = [chat.get("messages") for chat in chats if isinstance(chat, dict)] if isinstance(chats, list) else []
    return [messages for messages in lists if isinstance(messages, list)]


def program_of(source: Source, chats: Sequence[Sequence[object]]) -> Program | None:
    """Return the program that wrote these messages. None also means that they have been annotated or analysed, or
    that the user reads other fields of them."""
    early = [message for chat in chats for message in chat[:EARLY] if isinstance(message, dict)]
    fields = {names.field_for(key, {}) or key for key in {key for message in early for key in message}}
    if not source.needs_text or any(field.startswith(("labels.", "explanation", "read_as")) for field in fields):
        return None
    program = next((each for each in PROGRAMS.values() if any(map(each.signature, early))), None)
    if program is None or source.columns.keys() - {"text", "speaker"}:
        return None
    is_found = all(any(names.nested(message, path) for message in early) for path in source.columns.values())
    return program if is_found and source.columns.get("text", program.texts[0]) in program.texts else None


def read_chats(source: Source, chats: Sequence[Sequence[object]], program: Program) -> Iterator[Entry]:
    """Yield a conversation for each chat or channel, with its turns in the order in which they were sent."""
    for chat in chats:
        messages = [message for message in chat if isinstance(message, dict)]
        source.repairs["Messages that can't be read, which are left out"] += len(chat) - len(messages)
        channels: dict[str, list[Fields]] = {}
        for message in messages:
            channels.setdefault(str(_first(message, ("channel_id", "channel"))), []).append(message)
        for channel in channels.values():
            if turns := list(_turns(source, _in_order(channel, program), program)):
                yield from conversation(source, turns)


def _turns(source: Source, messages: Sequence[Fields], program: Program) -> Iterator[Fields]:
    paths = (source.columns["speaker"],) if "speaker" in source.columns else program.speakers
    speakers = [_as_meant(message, values.key(_first(message, paths))) for message in messages]
    ids = [values.key(message.get("user")) for message in messages]
    users = {id: speaker for id, speaker in zip(ids, speakers, strict=True) if id and speaker != id}
    for message, speaker in zip(messages, speakers, strict=True):
        try:
            words = program.words(message, _first(message, program.texts), users).strip()
        except ValueError:
            source.repairs["Messages that can't be read, which are left out"] += 1
            continue
        if not words:
            source.repairs["System events and messages with no words, which are no turns"] += 1
            continue
        time = _first(message, program.times[::-1])
        yield {"speaker": users.get(speaker, speaker), "text": words} | ({"time": time} if time else {})


def _first(message: Fields, paths: Sequence[str]) -> object:
    """Return the first of these values that the message has, or else an empty text."""
    found = (value for path in paths for value in _at(message, path))
    return next((value for value in found if not values.is_blank(value)), "")


def _at(message: Fields, path: str) -> list[object]:
    return [message[path]] if path in message else names.nested(message, path)


def _in_order(messages: Sequence[Fields], program: Program) -> list[Fields]:
    """Messenger and the programs' APIs give the newest first. A message without a time stays by its neighbour."""
    times = [_seconds(_first(message, program.times)) for message in messages]
    known = [time for time in times if time is not None]
    if not known:
        return list(messages)
    timed, latest = [], known[0]
    for time, message in zip(times, messages, strict=True):
        latest = latest if time is None else time
        timed.append((latest, message))
    if known[0] > known[-1]:
        timed.reverse()
    return [message for _, message in sorted(timed, key=lambda pair: pair[0])]


def _seconds(time: object) -> float | None:
    with suppress(ValueError):
        return values.number(time, "a time")
    with suppress(ValueError, OverflowError):
        moment = datetime.fromisoformat(str(time))
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    return None
