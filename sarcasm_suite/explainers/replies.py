"""Telling an LLM's answer from a reply that is cut off, filtered or refused."""

import json
import re

from sarcasm_suite.errors import argument

_CUT_OFF = ("length", "model_length", "max_tokens")  # as OpenAI, Mistral and Anthropic's gateways say it
_UNFINISHED = ("abort", "error", "tool_calls", "function_call")
_ONE_SENTENCE = re.compile(r"[^.!?。।]+[.!?。।]+[\"'”’)]*")


class NoAnswer(Exception):
    """One conversation got no answer, though others may. The message is the cause."""


class NotAChatReply(Exception):
    """A reply doesn't have the form of OpenAI's chat API."""


def answer_in(body: bytes) -> str:
    """Return the answer in a chat completion, on one line and without the model's reasoning.

    Raises:
        NoAnswer: If the reply holds no whole answer.
        NotAChatReply: If it is no chat completion.
    """
    try:
        choice = json.loads(body.decode("utf-8-sig", errors="replace"))["choices"][0]
        finish_reason = choice.get("finish_reason")
        message = choice.get("message") or {}
        refusal = _one_line(message.get("refusal") or "")
        answer = _one_line((message.get("content") or "").rpartition("</think>")[2])
    except (AttributeError, LookupError, TypeError, ValueError):
        raise NotAChatReply from None
    if refusal:
        raise NoAnswer(f"the LLM refused it ({refusal[:300]})")
    if finish_reason == "refusal":
        raise NoAnswer("the LLM refused it")
    if finish_reason == "content_filter":
        raise NoAnswer("the server's content filter stopped the answer")
    if finish_reason in _CUT_OFF or "<think>" in answer:  # some servers say "stop" whatever stopped them
        raise NoAnswer(f"the LLM's answer was cut off; raise {argument('llm.max_tokens', None)}")
    if finish_reason in _UNFINISHED:
        raise NoAnswer(f"the LLM's answer ended in {finish_reason!r}")
    if not message:
        raise NotAChatReply
    if not answer:
        raise NoAnswer("the LLM's answer is empty")
    return answer


def looks_whole(answer: str) -> bool:
    """Return whether an answer whose reply is no longer known is one finished sentence, which a cut-off one isn't."""
    return bool(_ONE_SENTENCE.fullmatch(answer)) and "<think>" not in answer and answer == _one_line(answer)


def _one_line(text: str) -> str:
    """JSON can hold half of a character, which no file can, so such halves become U+FFFD."""
    whole_characters = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return " ".join(whole_characters.split())
