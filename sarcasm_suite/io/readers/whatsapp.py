"""A chat as WhatsApp exports it on Android or iOS, in any language, or as it is copied from the web client."""

import re
from collections.abc import Iterator

from sarcasm_suite._utils.text_files import TextFile
from sarcasm_suite.io.readers.entry import Source
from sarcasm_suite.records import Fields

_MARK = "\u200e"  # invisible; iOS puts it before whatever it wrote itself
_INVISIBLE = "\u200e\u200f\u202a\u202b\u202c\u2066\u2067\u2068\u2069"

_MONTH = r"[^\W\d_]{3,9}\.?"
_DATE = (
    r"(?:\d{1,4}\u200f?(?:[./-]\s?\d{1,4}\u200f?){1,2}|\d{4}年\d{1,2}月\d{1,2}日"
    rf"|(?:\d{{1,2}}\.?\s{_MONTH}|{_MONTH}\s\d{{1,2}})(?:,?\s\d{{4}})?)"
)
_CLOCK = r"\d{1,2}(?:[:.]|\sh\s)\d\d(?:[:.]\d\d)?"
_LOCAL_WORD = r"[^\d\n:\[\]–-]"  # a character of "PM", "klo", "vorm." or "下午", or the space around it
_STAMP = (
    rf"{_DATE}{_LOCAL_WORD}{{1,12}}?{_CLOCK}{_LOCAL_WORD}{{0,14}}?"
    rf"|{_LOCAL_WORD}{{0,3}}{_CLOCK}{_LOCAL_WORD}{{1,14}}{_DATE}"
)
_OLD_COLON = r"(?:(?<=[\d.])|(?<=[\d\s][AaPp][Mm])):"  # of older iPhones, and not the one after a name
_OPENING = re.compile(rf"[\s{_INVISIBLE}]*(?:\[({_STAMP})\]:?|({_STAMP})(?:\s[-–]|{_OLD_COLON}))\s(.*)", re.DOTALL)
_PLAIN_STAMP = re.compile(rf"\d+[./-]\d+[./-]\d+,?\s{_CLOCK}(\s?[ap]\.?\s?m\.?)?", re.IGNORECASE)

_SAID = re.compile(r"([^:\n]{1,80}):(?:\s|$)(.*)", re.DOTALL)
_QUOTE = re.compile('["“”„«»]')

_FILE = r"[^\n<>]+\.\w{2,5}"
_OMITTED = (
    r"(?:media|image|video|audio|sticker|gif|document|contact card|vcard|video note|voice message) omitted"
    r"|(?:medien|bild|video|audio) (?:ausgeschlossen|weggelassen)|\w+ omitid[oa]s?|médias? (?:omis|absents?)"
    r"|(?:arquivo de )?mídia ocult[oa]|ficheiro não revelado|media (?:omess[oi]|weggelaten|tidak disertakan)"
    r"|medi\w* (?:har )?(?:utelatt|udeladt|utelämnats?|uteslutits|jätetty pois|jätettiin pois)|pominięto multimedia"
    r"|medya dahil edilmedi|média vynechán[ay]|без меди\w+|без меді\w+|медиа\w* отсутствует"
    r"|\w*(?:省略|忽略|略去)\w*|メディア\w*|미디어[\w ]*|[\w ]*الوسائط|המדיה לא נכללה|मीडिया[^<>]*"
)
_ATTACHED = "attach|angehängt|adjunt|joint|anexad|allegat|bijgevoegd|bifoga|liite|załącz|ekli|terlampir|добавлен|附件"
_ATTACHMENT = re.compile(
    rf"<{_MARK}?(?:{_OMITTED})>|<\w[\w ]*: {_FILE}>|{_MARK}[\w ]+ (?:omitted|weggelassen|omitid[oa]|absente?)$"
    rf"|^{_MARK}?(?:[A-Z]{{3}}-\d{{8}}-WA\d+\.\w* \([^()\n]+\)|{_FILE} [(<][^()\n]*(?:{_ATTACHED})[^()\n]*[)>])$"
    rf"|^{_FILE} • [^\n{_MARK}]*{_MARK}?\d+ \w+",
    re.IGNORECASE | re.MULTILINE,
)
_EDITED = re.compile(
    rf"\s*{_MARK}?<[\w ]+ (?:edited|bearbeitet|editada|modifié|modificato|bewerkt|editó este mensaje)\.?>$"
)
_NOTICE = re.compile(
    r"(?:This message was deleted|You deleted this message|Diese Nachricht wurde gelöscht|Se eliminó este mensaje"
    r"|Du hast diese Nachricht gelöscht|Eliminaste este mensaje|Ce message a été supprimé|Mensagem apagada"
    r"|Missed (?:group )?(?:voice|video) call|Waiting for this message|live location shared|null)\.?"
    r"|\w+: https://maps\.google\.com/\S+|POLL:\n.*OPTION:.*",
    re.DOTALL,
)


def is_whatsapp(head: str) -> bool:
    """Tell an export by a file's head: its first line, or that below a title, has a stamp, and someone speaks."""
    lines = [line for line in head.replace("\ufeff", "").split("\n") if line.strip()]
    opens = [_OPENING.fullmatch(line) is not None for line in lines[:3]]
    has_title = opens[1:] == [True, True] and not re.search(r"[,;\t|]", lines[0])
    if opens[:1] != [True] and not has_title:
        return False
    openings = filter(None, map(_OPENING.fullmatch, lines))
    return any(_SAID.fullmatch(opening[3]) for opening in openings)


def read_whatsapp(source: Source, file: TextFile) -> Iterator[Fields]:
    """Yield the turns, which keep their ``time`` as it was written."""
    for time, message in _messages(file):
        said = _SAID.fullmatch(message.strip())
        if said and not _quotes_a_subject(said[1], said[2]) and (words := _typed_words(said[2].strip())):
            yield {"speaker": said[1].strip(f"{_INVISIBLE}\u202f\xa0~ "), "text": words, "time": time}
        else:
            source.repairs["WhatsApp system lines and attachments, which are no turns"] += 1


def _messages(file: TextFile) -> Iterator[tuple[str, str]]:
    """Yield each message with its time. A line of another chat that was pasted into one has another kind of stamp."""
    time, lines, usual_shape = "", list[str](), None
    for line in (line.replace("\ufeff", "") for line in file.lines()):
        if opening := _OPENING.fullmatch(line):
            stamp = opening[1] or opening[2]
            shape = (bool(opening[1]), re.sub(r"[^,./:-]", "", stamp.rstrip(".")))
            usual_shape = usual_shape or shape
            if shape == usual_shape or _PLAIN_STAMP.fullmatch(stamp):
                if "".join(lines).strip():
                    yield time, "".join(lines) if time else ""
                time, lines = stamp.strip(_INVISIBLE), [opening[3]]
                continue
        lines.append(line)
    yield time, "".join(lines)


def _quotes_a_subject(before_colon: str, after_colon: str) -> bool:
    """Tell a system line such as ``Ola created group "Van: keys"`` from a contact whose name has quotation marks."""
    return len(_QUOTE.findall(before_colon)) % 2 == 1 and bool(_QUOTE.search(after_colon[-2:]))


def _typed_words(message: str) -> str:
    """Return what a person typed, which may be an attachment's caption, without what WhatsApp added."""
    message = _EDITED.sub("", message)
    words, attachments = _ATTACHMENT.subn("", message)
    if attachments:
        caption = words.strip(f"{_INVISIBLE} \n")
        is_file_name = re.fullmatch(_FILE, caption) and message.lstrip(_MARK).startswith(caption)
        return "" if is_file_name else caption
    return "" if message.startswith(_MARK) or _NOTICE.fullmatch(message) else message
