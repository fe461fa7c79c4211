"""Requests to a server that speaks OpenAI's chat API.

OpenAI's own package isn't used, since it adds headers from the environment whatever the server, and its time-out
starts again with every byte.
"""

import asyncio
import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypedDict

import httpx2
import tenacity

from sarcasm_suite._utils.network import is_loopback
from sarcasm_suite.errors import SarcasmError
from sarcasm_suite.explainers.replies import NoAnswer, NotAChatReply, answer_in

_REFUSED = (400, 413, 422)  # the statuses of an input that is too long or filtered, but also of a wrong option
_TRANSIENT = (408, 409, 429)  # beside the server's own errors
_LONGEST_PAUSE = 60  # seconds
_OPENAI_HEADERS = {"OpenAI-Organization": "OPENAI_ORG_ID", "OpenAI-Project": "OPENAI_PROJECT_ID"}


class Message(TypedDict):
    role: Literal["system", "user", "assistant"]
    content: str


_HARMLESS: Message = {"role": "user", "content": "Oh good. Rain again."}


@dataclass(eq=False)
class ChatClient:
    """Asks one model to go on from the same opening messages. Threads can share it."""

    url: httpx2.URL
    model: str
    opening: Sequence[Message]
    max_tokens: int
    timeout: float
    retries: int

    def __post_init__(self) -> None:
        path, mark, query = self.url.raw_path.partition(b"?")
        self._endpoint = self.url.copy_with(raw_path=path.rstrip(b"/") + b"/chat/completions" + mark + query)
        self._headers = headers_for(self.url)
        self._options = {"max_tokens": self.max_tokens, "temperature": 0}

    def ask(self, text: str) -> str:
        """Return the model's answer. The calling thread must have no running event loop.

        Raises:
            NoAnswer: If only this text is at fault.
            SarcasmError: If the server or the options are, so that no other text would fare better.
        """
        response = self._complete({"role": "user", "content": text})
        if response.status_code in _REFUSED:
            self._check_that_any_request_is_accepted()
            raise NoAnswer(f"the server refused it ({self._quoted(response)})")
        if not response.is_success:
            raise self._no_service(self._quoted(response))
        try:
            return answer_in(response.content)
        except NotAChatReply:
            raise SarcasmError(f"{self.url.host} doesn't answer as OpenAI's chat API does. Check its URL.") from None

    def _check_that_any_request_is_accepted(self) -> None:
        """Tell a fault of one text from a fault of every request, by sending a short and harmless text."""
        response = self._complete(_HARMLESS)
        if not response.is_success:
            raise SarcasmError(
                f"The LLM server at {self.url.host} refuses every request ({self._quoted(response)}). Check the "
                "model's name, the prompt, the examples and the limit on tokens."
            )

    def _complete(self, message: Message) -> httpx2.Response:
        """Send a conversation, with other options if the server asks for them, and keep those that it accepts."""
        options: dict[str, int] | None = self._options
        while options is not None:
            response = self._post_with_retries({"model": self.model, "messages": [*self.opening, message], **options})
            if response.is_success:
                self._options = options
                break
            options = _adapted(options, response)
        return response

    def _post_with_retries(self, request: dict[str, object]) -> httpx2.Response:
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type((httpx2.TransportError, TimeoutError))
            | tenacity.retry_if_result(_is_transient),
            stop=tenacity.stop_after_attempt(self.retries + 1),
            wait=_pause,
            retry_error_callback=lambda state: state.outcome and state.outcome.result(),
        )
        try:
            return retrying(lambda: asyncio.run(self._post(json.dumps(request))))
        except TimeoutError:
            raise self._no_service(f"timed out after {self.timeout:g} s") from None
        except httpx2.RequestError as error:
            raise self._no_service(self._without_secrets(str(error) or type(error).__name__)) from None

    async def _post(self, body: str) -> httpx2.Response:
        """Send one request. It is a coroutine because only those can be stopped in the middle of a slow reply."""
        direct = None if may_use_proxy(self.url) else httpx2.AsyncHTTPTransport()  # a given transport takes no proxy
        async with (
            httpx2.AsyncClient(transport=direct, timeout=None, follow_redirects=False) as client,
            asyncio.timeout(self.timeout),
        ):
            return await client.post(self._endpoint, content=body, headers=self._headers)

    def _no_service(self, cause: str) -> SarcasmError:
        return SarcasmError(
            f"The LLM server at {self.url.host} didn't answer ({cause}). Check its URL, the model's name and "
            "SARCASM_LLM_KEY. The answers so far are cached."
        )

    def _quoted(self, response: httpx2.Response) -> str:
        return " ".join(f"{response.status_code} {self._without_secrets(response.text)}".split())[:300]

    def _without_secrets(self, text: str) -> str:
        key = self._headers.get("Authorization", "").removeprefix("Bearer ")
        for secret, stand_in in ((key, "(the key)"), (self.url.query.decode(), "(the query)")):
            if secret:
                text = text.replace(secret, stand_in)
        return text


def may_use_proxy(url: httpx2.URL) -> bool:
    """Return whether the environment's proxy may carry a request: only one that it can't read, to another machine."""
    return url.scheme == "https" and not is_loopback(url.host)


def headers_for(url: httpx2.URL) -> dict[str, str]:
    """Return a request's headers. What the ``OPENAI_`` variables hold goes to OpenAI's own server alone."""
    headers = {"Content-Type": "application/json"}
    key = os.environ.get("SARCASM_LLM_KEY", "").strip()
    if url.scheme == "https" and url.host == "api.openai.com":
        key = key or os.environ.get("OPENAI_API_KEY", "").strip()
        headers |= {header: os.environ[name] for header, name in _OPENAI_HEADERS.items() if os.environ.get(name)}
    if not (key.isascii() and key.isprintable()):
        raise SarcasmError("The LLM's key has a line break or a character that isn't ASCII. Copy it again.")
    if key:
        headers["Authorization"] = f"Bearer {key}"
    return headers


def _adapted(options: dict[str, int], response: httpx2.Response) -> dict[str, int] | None:
    """Return the options as a refusal asks for them, or None if it asks for no change.

    Reasoning models, wherever they are served, refuse ``max_tokens`` and a temperature. Other servers refuse or ignore
    ``max_completion_tokens``, so it can't be sent to all.
    """
    if response.status_code not in _REFUSED:
        return None
    adapted = dict(options)
    if "max_tokens" in options and "max_completion_tokens" in response.text:
        adapted["max_completion_tokens"] = adapted.pop("max_tokens")
    elif "temperature" in options and "temperature" in response.text:
        del adapted["temperature"]
    else:
        return None
    return adapted


def _is_transient(response: httpx2.Response) -> bool:
    return response.status_code in _TRANSIENT or response.is_server_error


def _pause(state: tenacity.RetryCallState) -> float:
    """Return the seconds before the next try: what the server asks for, or else twice as many each time."""
    if state.outcome and not state.outcome.failed:
        asked = state.outcome.result().headers.get("Retry-After", "")
        if asked.isdecimal():
            return min(int(asked), _LONGEST_PAUSE)
    return tenacity.wait_exponential(multiplier=0.5, max=_LONGEST_PAUSE)(state)
