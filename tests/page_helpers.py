"""Results that need no model, and checks that every screen must pass."""

import threading
import time
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
import uvicorn
from axe_playwright_python.sync_playwright import Axe

import sarcasm_suite as ss
from sarcasm_suite.io import Reader, records_from
from sarcasm_suite.records import Broken
from sarcasm_suite.report.about import About
from sarcasm_suite.report.pages import prediction_report
from sarcasm_suite.serve.app import make_app
from sarcasm_suite.serve.tables import Tables

ATTACK = "</script><!--<script>document.title='ran'</script><img src=x onerror=\"document.title='ran'\">"
TOPICS = ("battery", "delivery", "app")


class Keywords:
    """In the place of a pipeline. "Great" is sarcastic, "Hmm" only just, and "Bonjour" isn't English."""

    def __init__(self):
        self.models = dict.fromkeys(("sarcasm", "sentiment", "emotion", "explanations", "targets"), "keywords")

    def stream(self, given):
        return self.answer_window(list(records_from(given, Reader("dialogues", skip_invalid=True))))

    def answer_window(self, window, *_):
        results = (each.as_result() if isinstance(each, Broken) else self._answer(each) for each in window)
        return [replace(result, models=self.models) for result in results]

    def _answer(self, record):
        text, record = record.text, record.unannotated()
        if "Bonjour" in text:
            return replace(record, analysis_note="Not in English.")
        chance = 0.9 if "Great" in text else 0.55 if "Hmm" in text else 0.1
        emotion = "anger" if "!" in text else "joy"
        scores = {
            "sarcasm": {"0": round(1 - chance, 2), "1": chance},
            "sentiment": {"negative": chance, "positive": round(1 - chance, 2)},
            "emotion": {"anger": 0.2, "joy": 0.2} | {emotion: 0.8},
        }
        labels = {"sarcasm": int(chance > 0.5), "sentiment": "negative" if chance > 0.5 else "positive"}
        surface = "negative" if "Hmm" in text else "positive"
        record = replace(record, labels=labels | {"emotion": emotion}, scores=scores, surface_sentiment=surface)
        topic = next((topic for topic in TOPICS if topic in text), None)
        if chance < 0.5 or topic is None:
            return replace(record, targets=[])
        target = ss.Span(text.index(topic), text.index(topic) + len(topic), topic)
        return replace(record, targets=[target], explanation=f"The writer is annoyed that the {topic} is bad.")


def topic_vectors(texts):
    """In the place of the sentence encoder: a text lies on its topic's axis, or on one of its own."""
    vectors = np.zeros((len(texts), 512), np.float32)
    for row, text in enumerate(texts):
        vectors[row, next((n for n, topic in enumerate(TOPICS) if topic in text), 3 + sum(text.encode()) % 509)] = 1
    return vectors


def write_report(results, **about):
    """Return the address of a report on these results."""
    with prediction_report(Path("r.html"), About("Sarcasm in reviews.csv", **about)) as rows:
        for result in results:
            rows.add(result)
    return Path("r.html").absolute().as_uri()


@contextmanager
def page_server(review=None, model=None):
    """Yield the address of a server in this process."""
    app = make_app(lambda: model or Keywords(), {}, Tables(Path("tables").absolute(), review))
    server = uvicorn.Server(uvicorn.Config(app, port=0, log_level="error", timeout_graceful_shutdown=1))
    (thread := threading.Thread(target=server.run)).start()
    while not server.started:
        time.sleep(0.01)
    try:
        yield f"http://127.0.0.1:{server.servers[0].sockets[0].getsockname()[1]}/"
    finally:
        server.should_exit = True
        thread.join()


def ids(page):
    return page.locator("#rows .id").all_text_contents()


def words(page, selector):
    return " ".join(" ".join(page.locator(selector).all_inner_texts()).split())


def assert_usable(page):
    """axe-core finds no serious violation, and at a width of 320 px nothing makes the page scroll sideways."""
    size = page.viewport_size
    page.set_viewport_size({"width": 320, "height": 640})
    assert page.evaluate("document.documentElement.scrollWidth") <= 320, "It scrolls sideways."
    page.set_viewport_size(size)
    violations = Axe().run(page).response["violations"]
    serious = [each for each in violations if each["impact"] in ("serious", "critical")]
    assert not serious, [(each["id"], each["nodes"][0]["html"]) for each in serious]
