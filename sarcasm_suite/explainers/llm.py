"""A language model behind an OpenAI-compatible server, as an explainer."""

import random
from collections import Counter
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property

import httpx2

from sarcasm_suite._utils.files import AnyPath, digest
from sarcasm_suite.core import Streaming
from sarcasm_suite.errors import SarcasmError, argument, at_least, pass_on_caller, require_positive
from sarcasm_suite.explainers.chat_client import ChatClient, Message
from sarcasm_suite.explainers.explanation_cache import ExplanationCache
from sarcasm_suite.explainers.replies import NoAnswer, looks_whole
from sarcasm_suite.io import DialogueInput, Reader, make_dialogue
from sarcasm_suite.records import Broken, Dialogue, Kind, Record, as_dialogue, refuse
from sarcasm_suite.records.reviews import LLM_PREFIX, without_guesses

PROMPT = (
    "The last line of each conversation or post is sarcastic. Say what its speaker really means, in one plain sentence "
    "without sarcasm. Give only that sentence."
)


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
        timeout: Seconds for each request, up to the end of its reply.
        retries: Further tries, with growing pauses, after a time-out, a 429 or a server's error.
        max_tokens: The longest answer, reasoning included.

    Raises:
        SarcasmError: If the model or the URL is missing, a number is out of range, or no example has an explanation.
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
        require_positive(concurrency=self.concurrency, timeout=self.timeout, max_tokens=self.max_tokens)
        at_least(0)(shots=self.shots, retries=self.retries)
        if not self.model or not _is_web_address(self.url):
            raise SarcasmError(
                "An LLM needs its name and its server, as in llm:MODEL with "
                f"{argument('llm.url', 'http://localhost:8080/v1')}."
            )
        self.name = LLM_PREFIX + self.model
        self._opening: list[Message] = [{"role": "system", "content": self.prompt}]
        for example in self._chosen_examples():
            self._opening.append({"role": "user", "content": example.transcript})
            self._opening.append({"role": "assistant", "content": example.explanation or ""})

    @property
    def kind(self) -> Kind:
        return "dialogues"

    @property
    def fingerprint(self) -> str:
        """A digest of the model and what it is told, wherever it is served."""
        return digest([self.model, self._opening, self.max_tokens])[:32]

    @property
    def identity(self) -> str:
        """The name under which its answers are cached."""
        return f"{self._unchecked_identity}-whole"

    @property
    def _unchecked_identity(self) -> str:
        """The name under which 0.1.0 cached answers, cut-off and filtered ones among them."""
        return f"{self.fingerprint}-{digest(self.url.rstrip('/'))[:8]}"

    def explain(self, dialogue: DialogueInput) -> Dialogue:
        """Explain the last turn of one dialogue.

        Args:
            dialogue: Its text, its turns, a dict or a record.

        Returns:
            The dialogue with its ``explanation``.

        Raises:
            SarcasmError: If the server doesn't answer, or its answer is cut off, filtered or refused.
        """
        return self.predict([make_dialogue(dialogue)])[0]

    def predict_window(
        self, window: Sequence[Record | Broken], skip_invalid: bool, remarks: Counter[str]
    ) -> list[Dialogue | Broken]:
        dialogues = {row: as_dialogue(record) for row, record in enumerate(window) if not isinstance(record, Broken)}
        keys = {row: ExplanationCache.key(Dialogue(dialogue.turns)) for row, dialogue in dialogues.items()}
        answers = self._ask_all({keys[row]: dialogue.transcript for row, dialogue in dialogues.items()})
        results: list[Dialogue | Broken] = []
        unanswered: list[Broken] = []
        for row, record in enumerate(window):
            if isinstance(record, Broken):
                results.append(record)
            elif isinstance(answer := answers[keys[row]], str):
                results.append(replace(dialogues[row].unannotated(), explanation=answer))
            else:
                broken = Broken(self._client.url.host, str(answer), record.id, record.split)
                unanswered.append(broken)
                results.append(broken)
        refuse(unanswered, skip_invalid)
        return results

    def _ask_all(self, transcripts: Mapping[str, str]) -> dict[str, str | NoAnswer]:
        """Answer each transcript, by its cache key. After a fault of the server, nothing more is sent."""
        client, cache = self._client, ExplanationCache(self.identity)
        faults: list[SarcasmError] = []

        def answer(key: str) -> str | NoAnswer:
            if faults:
                raise faults[0]
            if text := cache.get(key) or self._whole_earlier_answer(key):
                return text
            try:
                text = client.ask(transcripts[key])
            except NoAnswer as no_answer:
                return no_answer
            except SarcasmError as fault:
                faults.append(fault)
                raise
            cache.put(key, text)
            return text

        with ThreadPoolExecutor(self.concurrency, initializer=pass_on_caller()) as pool:
            return dict(zip(transcripts, pool.map(answer, transcripts), strict=True))

    def _whole_earlier_answer(self, key: str) -> str | None:
        text = ExplanationCache(self._unchecked_identity).get(key)
        return text if text and looks_whole(text) else None

    def _chosen_examples(self) -> list[Dialogue]:
        if self.examples is None:
            return []
        given = Reader("dialogues", open_files=False).read(self.examples)
        dialogues = map(as_dialogue, without_guesses(given, self.examples))
        explained = [dialogue for dialogue in dialogues if dialogue.explanation and dialogue.split in (None, "train")]
        if not explained:
            raise SarcasmError(f"No training record of {self.examples} has an explanation, to be an example.")
        return random.Random(0).sample(explained, min(self.shots, len(explained)))

    @cached_property
    def _client(self) -> ChatClient:
        return ChatClient(httpx2.URL(self.url), self.model, self._opening, self.max_tokens, self.timeout, self.retries)

    def __getstate__(self) -> dict[str, object]:
        """Leave the client out of a pickle, since it holds the key."""
        return {name: value for name, value in vars(self).items() if name != "_client"}


def _is_web_address(url: str) -> bool:
    try:
        address = httpx2.URL(url)
    except httpx2.InvalidURL:
        return False
    return address.scheme in ("http", "https") and bool(address.host) and 0 <= (address.port or 0) < 2**16
