"""Whether a text is clearly not English, so that the English models leave it alone."""

import re
from collections.abc import Sequence
from functools import cache

from py3langid.langid import MODEL_FILE, LanguageIdentifier

from sarcasm_suite.records import Turn

NOT_ENGLISH = "Not in English, which is all that the starters read."

_NOT_WORDS = re.compile(r"https?://\S+|[@#]\w+|\[\w+\]")  # links, handles, hashtags and placeholders

# Names and cries such as "Nooo!" look like any language, so a text must be this long, and English this unlikely.
_FEWEST_BYTES = 12  # of letters in UTF-8, so that a few Chinese characters are enough
_MOST_PROBABILITY = 0.01


def is_clearly_not_english(turns: Sequence[Turn]) -> bool:
    """Judge the last turn or, if that is too short to tell, the last two together."""
    for number in (1, 2):
        words = _NOT_WORDS.sub(" ", " ".join(turn.text for turn in turns[-number:])).lower()
        if len("".join(filter(str.isalpha, words)).encode()) >= _FEWEST_BYTES:
            return dict(_identifier().rank(words))["en"] < _MOST_PROBABILITY
    return False


@cache
def _identifier() -> LanguageIdentifier:
    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
