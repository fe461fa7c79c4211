"""A language model behind an OpenAI-compatible server, as an explainer."""

import os
import random
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property
from typing import Any
from urllib.parse import urlsplit

from sarcasm_suite._utils.extras import require
from sarcasm_suite._utils.files import AnyPath, digest
from sarcasm_suite.core import Streaming
from sarcasm_suite.errors import SarcasmError, at_least, require_positive
from sarcasm_suite.explainers.explanation_cache import ExplanationCache
from sarcasm_suite.io import DialogueInput, Reader, make_dialogue
from sarcasm_suite.records import Broken, Dialogue, Kind, as_dialogue, refuse

PROMPT = (
    "The last line of each conversation or post is sarcastic. Say what its speaker really means, in one plain sentence "
    "without sarcasm. Give only that sentence."
)
_OF_ONE_RECORD = (400, 413, 422)  # statuses that a too long or filtered input gets


@dataclass(eq=False)
class LLMExplainer(Streaming):
    """Asks a server that speaks OpenAI's chat API. Answers are cached as they come, so a broken job loses none.

    Example:
        >>> ss.LLMExplainer("llama3.2", "http://localhost:11434/v1").explain("Jo: Great, a free pool.").explanation

    The key is ``$SARCASM_LLM_KEY``, or for OpenAI's own server ``$OPENAI_API_KEY``. No redirect is followed.

    Args:
        model: Its name on that server.
        url: The only address that text goes to.
        prompt: The system prompt.
        examples: A data set whose training records have explanations.
        shots: How many of those are shown, the same ones each time.
        concurrency: Requests at a time.
        timeout: Seconds for each.
        retries: Further tries, with growing pauses, after a time-out, a 429 or a server's error.
        max_tokens: The longest answer.
    """

    model: str
    url: str = field(repr=False)
    _: KW_ONLY
    prompt: str = PROMPT
    examples: AnyPath | None = None
    shots: int = 4
    concurrency: int = 4
    timeout: float = 60.0
    retries: int = 3
    max_tokens: int = 100

    def __post_init__(self) -> None:
        require("llm", "openai")
        require_positive(concurrency=self.concurrency, timeout=self.timeout, max_tokens=self.max_tokens)
        at_least(0)(shots=self.shots, retries=self.retries)
        try:
            address = urlsplit(self.url)
        except ValueError:
            address = urlsplit("")
        if address.scheme not in ("http", "https") or not address.hostname or not self.model:
            raise SarcasmError(
                "An LLM needs its name and its server, as in llm:MODEL --llm-url http://localhost:8080/v1."
            )
        self._host = address.hostname
        self._opening = [{"role": "system", "content": self.prompt}]
        for each in self._examples():
            self._opening += [_asked(each), {"role": "assistant", "content": each.explanation or ""}]

    @property
    def kind(self) -> Kind:
        return "dialogues"

    @property
    def fingerprint(self) -> str:
        """Stands for the model and what it is told, wherever it is served."""
        return digest([self.model, self._opening, self.max_tokens])[:32]

    @property
    def identity(self) -> str:
        return f"{self.fingerprint}-{digest(self.url.rstrip('/'))[:8]}"

    def explain(self, dialogue: DialogueInput) -> Dialogue:
        """Return the dialogue with its ``explanation``."""
        return self.predict([make_dialogue(dialogue)])[0]

    def predict_window(self, window: Sequence[Any], skip_invalid: bool, remarks: Counter[str]) -> list[Any]:
        cache = ExplanationCache(self.identity)
        sound = {n: as_dialogue(each) for n, each in enumerate(window) if not isinstance(each, Broken)}
        keys = {n: cache.key(Dialogue(each.turns)) for n, each in sound.items()}
        asked = {keys[n]: each for n, each in sound.items()}

        def answer(key: str) -> str | ValueError:
            if (text := cache.get(key)) is None:
                try:
                    cache.put(key, text := self._ask(asked[key], remarks))
                except ValueError as error:
                    return error
            return text

        with ThreadPoolExecutor(self.concurrency) as pool:  # after an error, map cancels what hasn't been sent
            answers = dict(zip(asked, pool.map(answer, asked), strict=True))
        results = list(window)
        for n, each in sound.items():
            if isinstance(text := answers[keys[n]], str):
                results[n] = replace(each.unannotated(), explanation=text)
            else:
                results[n] = Broken(self._host, str(text), each.id, each.split)
        refuse([results[n] for n in sound if isinstance(results[n], Broken)], skip_invalid)
        return results

    def _examples(self) -> list[Dialogue]:
        if self.examples is None:
            return []
        records = map(as_dialogue, Reader("dialogues", open_files=False).read(self.examples))
        if not (known := [each for each in records if each.explanation and each.split in (None, "train")]):
            raise SarcasmError(f"No training record of {self.examples} has an explanation, to be an example.")
        return random.Random(0).sample(known, min(self.shots, len(known)))

    def _ask(self, dialogue: Dialogue, remarks: Counter[str]) -> str:
        """Raises ``ValueError`` where only this dialogue is at fault."""
        import openai

        is_openai, messages = self._host == "api.openai.com", [*self._opening, _asked(dialogue)]
        # OpenAI's reasoning models refuse both of the options that every other server knows.
        options = {"max_completion_tokens": self.max_tokens} if is_openai else {"max_tokens": self.max_tokens}
        options |= {} if is_openai else {"temperature": 0}
        try:
            choice = self._client.chat.completions.create(model=self.model, messages=messages, **options).choices[0]
            text = " ".join((choice.message.content or "").rpartition("</think>")[2].split())
        except openai.APIError as error:
            said = f"{error.status_code} {error.response.text}" if isinstance(error, openai.APIStatusError) else error
            cause = " ".join(str(said).replace(self._client.api_key, "(the key)").split())[:300]
            if getattr(error, "status_code", None) in _OF_ONE_RECORD:
                raise ValueError(f"the server refused it ({cause})") from None
            raise SarcasmError(
                f"The LLM server at {self._host} didn't answer ({cause}). Check --llm-url, the model's name and "
                "SARCASM_LLM_KEY. The answers so far are cached."
            ) from None
        except (AttributeError, IndexError, TypeError, ValueError):
            raise SarcasmError(f"{self._host} doesn't answer as OpenAI's chat API does. Check --llm-url.") from None
        if not text:
            raise ValueError("the LLM's answer is empty; --llm-max-tokens may be too low")
        remarks["Explanations cut off at --llm-max-tokens"] += choice.finish_reason == "length"
        return text

    @cached_property
    def _client(self) -> Any:
        import openai

        key = os.environ.get("SARCASM_LLM_KEY") or (self._host == "api.openai.com" and os.environ.get("OPENAI_API_KEY"))
        options = {"timeout": self.timeout, "max_retries": self.retries}
        http = openai.DefaultHttpxClient(follow_redirects=False)
        return openai.OpenAI(base_url=self.url, api_key=key or "no-key", http_client=http, **options)  # type: ignore[arg-type]

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_client"}


def _asked(dialogue: Dialogue) -> dict[str, str]:
    return {"role": "user", "content": dialogue.transcript}
