"""Whether a text may be in one of a starter's languages. A starter leaves any other text alone."""

import re
from collections.abc import Collection, Sequence
from functools import cache, lru_cache, partial

from py3langid.langid import MODEL_FILE, LanguageIdentifier

from sarcasm_suite.records import Turn

HINGLISH = "hi-Latn"  # Hindi in Latin letters, which py3langid takes for one of many other languages

_NOT_WORDS = re.compile(r"https?://\S+|[@#]\w+|\[\w+\]")  # links, handles, hashtags and placeholders

# Names and cries such as "Nooo!" look like any language, so a text must be this long, and a language this unlikely.
_FEWEST_BYTES = 12  # of letters in UTF-8, so that a few Chinese characters are enough
_MOST_PROBABILITY = 0.01

# The languages that the starters were tried on. A text counts as the likeliest of them, or Spanish would pass as
# Portuguese. Rarer ones don't compete, since py3langid names them for many short texts.
_RIVALS = ("ar", "de", "es", "fr", "hi", HINGLISH, "it", "nl", "pt")

# Close relatives, which py3langid often names for a short or informal text in the language itself.
_VARIETIES = {"ar": ("ary", "arz"), "es": ("an", "ext")}

# Common Hindi words, in their usual spellings. A few are words of other languages too, so one is not enough.
_HINDI_WORDS = frozenset(
    """
    aap aapko abhi accha acha aisa aise apna apne apni aur bahut bhai bhi bohot gaya gaye gayi hai hain hoga hoon hota
    hua hum iska isko kaise karna karne karo karte kisi koi kuch kya kyu kyun lekin liye mein mujhe nahi nahin nhi phir
    raha rahe rahi sab sirf tha thi toh tum uska usko wala wale woh yaar yeh
    """.split()  # noqa: SIM905
)
_FEWEST_HINDI_WORDS, _LEAST_HINDI_SHARE = 2, 0.1


def may_be_in(languages: Collection[str], turns: Sequence[Turn]) -> bool:
    """Judge the last turn or, if that is too short to tell, the last two together.

    A text that is still too short may be in any language, and English always has the benefit of the doubt.

    Args:
        languages: Their two-letter codes, or ``HINGLISH``.
        turns: A dialogue's turns, or a post as one turn.
    """
    for number in (1, 2):
        words = _NOT_WORDS.sub(" ", " ".join(turn.text for turn in turns[-number:])).lower()
        if len("".join(filter(str.isalpha, words)).encode()) >= _FEWEST_BYTES:
            candidates = ("en", max(_RIVALS, key=partial(_chance, words)))
            return any(each in languages and _chance(words, each) >= _MOST_PROBABILITY for each in candidates)
    return True


def _chance(words: str, language: str) -> float:
    return sum(_chances(words).get(code, 0) for code in (language, *_VARIETIES.get(language, ())))


@lru_cache(maxsize=1024)  # each of a pipeline's models asks about the same window of texts
def _chances(words: str) -> dict[str, float]:
    """Return the probability of each language."""
    return {HINGLISH: 1.0} if _is_hinglish(words) else dict(_identifier().rank(words))


def _is_hinglish(text: str) -> bool:
    words = re.findall(r"\w+", text)
    hindi = _HINDI_WORDS.intersection(words)
    return len(hindi) >= _FEWEST_HINDI_WORDS and len(hindi) >= _LEAST_HINDI_SHARE * len(set(words))


@cache
def _identifier() -> LanguageIdentifier:
    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
