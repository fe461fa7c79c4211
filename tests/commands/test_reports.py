import base64
import io
import re
import shutil
from pathlib import Path

import pytest
from PIL import Image

import helpers
import sarcasm_suite as ss

ATTACK = "</template><script>document.title='ran'</script><img src=x onerror=\"document.title='ran'\">"


def test_a_report_pages_its_cards_and_keeps_text_as_text(cli, trained, posts, browser):
    first = {
        "id": ATTACK,
        "text": ATTACK,
        "image": str(posts.parent / "0.jpg"),
        "targets": [[0, 3]],
        "boxes": [[1, 1, 9, 9]],
    }
    helpers.write_lines(Path("in.jsonl"), [first, *({"text": f"post {n}"} for n in range(119))])
    cli("predict", trained("msti"), "in.jsonl", "--report", "r.html", "--min-score", "0")
    with browser() as page:
        page.goto(Path("r.html").absolute().as_uri())
        title, shown = page.title(), page.inner_html("nav") + page.inner_html("main")
    assert title != "ran" and "<script" not in shown and "onerror" in shown and shown.count("<img") == 2
    assert shown.count("<article") == 50 and "1 to 50 of 120" in shown
    assert all(part in shown for part in ('class="box"', 'class="box golden"', "image to text", "text to image"))


def test_a_report_sums_up_sorts_and_filters(cli, judge, trained, browser):
    rows = [{"text": f"{'red' if n < 3 else 'green'} yes {n}", "stars": 12 - n, ATTACK: "ab"[n > 1]} for n in range(8)]
    helpers.write_lines(Path("in.jsonl"), rows)
    models = ["--classifier", judge, "--explainer", trained("moses"), "--explain", "all"]
    cli("explain-and-classify", "in.jsonl", *models, "--report", "r.html")
    with browser() as page:

        def ids():
            return "".join(page.locator("main header").all_inner_texts())

        page.goto(Path("r.html").absolute().as_uri())
        page.select_option("#by", ATTACK)
        summary = " ".join(page.inner_text("#summary").split())
        assert "sarcasm: yes 3 38 %" in summary and "a 2 100 % b 6 17 %" in summary
        assert str(judge) in page.inner_text("body") and "without audio: 8" in page.inner_text("#warnings")
        page.select_option("#order", "stars ↑")
        assert ids() == "87654321"
        page.select_option("#label", "sarcasm: yes")
        assert ids() == "321" and page.locator("main .name", has_text="explanation").count() == 3
        page.select_option("#label", "Any label")
        page.fill("#high", "49")
        assert ids() == "87654" and "explanation" not in page.inner_text("main")
        page.fill("#search", "YES 6")
        assert ids() == "7" and page.title() != "ran"


def test_a_dialogue_report_has_explanations_labels_and_gates(cli, trained, dialogues):
    runs = ["--explainer", trained("moses"), "--classifier", trained("emotion")]
    cli("explain-and-classify", dialogues, *runs, "--report", "r.html")
    page = Path("r.html").read_text()
    assert page.count("<template>") == 24 and not re.search(r'(src|href)="(?!data:)', page)
    assert all(part in page for part in ("gates open", "audio <meter", "fear <meter", "gold: joy", "GOLD3"))


def test_a_test_report_has_scores_curves_the_matrix_and_the_worst_first(cli, trained):
    cli("test", shutil.copytree(trained("emotion"), "run"), "--split", "val", "--report", "r.html")
    page = Path("r.html").read_text()
    assert all(part in page for part in ("95 % interval", "baseline: majority", "gold ↓ predicted →", "<polyline"))
    rows = {row["id"]: row for row in helpers.read_lines(Path("run/val/predictions.jsonl"))}
    chances = [
        rows[id]["scores"]["emotion"][rows[id]["gold"]["labels"]["emotion"]]
        for id in re.findall("<header>(.*?)<", page)
    ]
    assert len(chances) == 5 and chances == sorted(chances)


def test_records_draw_themselves_and_convert_to_a_dataframe():
    dialogue = ss.Dialogue([(ATTACK, ATTACK)], explanation=ATTACK, labels={ATTACK: ATTACK}, gates={ATTACK: 1})
    assert "<script" not in dialogue._repr_html_() and "&lt;script" in dialogue._repr_html_()
    assert "a <mark>bus</mark>" in ss.Post("a bus", targets=[ss.Span(2, 5, "bus")])._repr_html_()
    frame = ss.Records([ss.Post("a", labels={"sarcasm": 1}), ss.Post("b", labels={"sarcasm": 0})]).to_dataframe()
    assert frame["labels.sarcasm"].tolist() == [1, 0]


@pytest.mark.parametrize(("weights", "shades"), [((0.320, 0.317), ["0.01", "0.00"]), ((0.1, 0.8), ["0.00", "0.61"])])
def test_attention_is_shaded_only_as_far_as_it_differs(weights, shades):
    words = [{"start": 2 * n, "end": 2 * n + 1, "weight": weight} for n, weight in enumerate(weights)]
    attention = {"image_to_text": words, "text_to_image": [weights]}
    card = ss.Post("a b", picture=Image.new("RGB", (64, 32), "white"), attention=attention)._repr_html_()
    assert re.findall(r"rgba\(230,60,40,([\d.]+)\)", card) == shades
    heat = Image.open(io.BytesIO(base64.b64decode(re.findall('base64,(.*?)"', card)[1])))
    lowest_green, _ = heat.getchannel("G").getextrema()
    assert (lowest_green > 240) == (shades[0] == "0.01")
