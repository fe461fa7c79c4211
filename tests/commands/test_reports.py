import base64
import io
import json
import re
import shutil
from pathlib import Path

import pytest
from PIL import Image

import helpers
import sarcasm_suite as ss
from page_helpers import ATTACK, assert_usable, ids, words


def rows_of(report):
    data = re.search(r'(?s)<script id="data"[^>]*>(.*?)</script>', Path(report).read_text(encoding="utf-8"))
    return json.loads(data[1])


def test_a_post_s_card_has_its_picture_its_boxes_and_its_attention(cli, trained, posts):
    post = {"text": "a bus", "image": str(posts.parent / "0.jpg"), "targets": [[2, 5]], "boxes": [[1, 1, 9, 9]]}
    helpers.write_lines(Path("in.jsonl"), [post])
    cli("predict", trained("msti"), "in.jsonl", "--report", "r.html", "--min-score", "0")
    card = rows_of("r.html")[0]["card"]
    assert card.count("<img") == 2
    assert all(part in card for part in ('class="box"', 'class="box golden"', "Image to text", "text to image"))


def test_rows_that_are_left_out_still_count_in_the_rates(cli, judge, browser):
    rows = [{"review": f"{'red' if n < 3 else 'green'} yes {n}", "shop": "ab"[n > 1]} for n in range(8)]
    helpers.write_lines(Path("in.jsonl"), rows)
    flags = ["--columns", "text=review", "--classifier", judge, "--only-sarcastic", "--report", "r.html"]
    assert len(helpers.read_lines(cli("explain-and-classify", "in.jsonl", *flags).out)) == 3
    assert "green yes" not in Path("r.html").read_text(encoding="utf-8")
    with browser() as page:
        page.goto(Path("r.html").absolute().as_uri())
        assert "3 of 8 judged rows" in words(page, "#figures") and ids(page) == ["1", "2", "3"]
        assert words(page, "#rates .bar") == "a 100 % 2 of 2 b 17 % 1 of 6"
        about = words(page, ".about")
        assert "8 posts from the column 'review'" in about and "not listed: 5 rows" in about


def test_a_dialogue_report_has_explanations_labels_and_gates(cli, trained, dialogues):
    runs = ["--explainer", trained("moses"), "--classifier", trained("emotion")]
    cli("explain-and-classify", dialogues, *runs, "--report", "r.html")
    page = Path("r.html").read_text(encoding="utf-8")
    assert len(rows_of("r.html")) == 24 and not re.search(r'(src|href)="(?!data:|#)', page)
    assert all(part in page for part in ("Gates open", "<i>emotion", "emotion: joy", "GOLD3"))


def test_a_test_report_has_scores_curves_the_matrix_and_the_worst_first(cli, trained, browser):
    cli("test", shutil.copytree(trained("emotion"), "run"), "--split", "val", "--report", "r.html")
    with browser() as page:
        page.goto(Path("r.html").absolute().as_uri())
        assert all(part in words(page, "th") for part in ("95 % interval", "baseline: majority", "gold ↓ predicted →"))
        assert page.locator("polyline").count()
        assert_usable(page)
        shown = ids(page)
    rows = {row["id"]: row for row in helpers.read_lines(Path("run/val/predictions.jsonl"))}
    chances = [rows[id]["scores"]["emotion"][rows[id]["gold"]["labels"]["emotion"]] for id in shown]
    assert len(chances) == 5 and chances == sorted(chances)


def test_records_draw_themselves_and_convert_to_a_dataframe():
    dialogue = ss.Dialogue([(ATTACK, ATTACK)], explanation=ATTACK, labels={ATTACK: ATTACK}, gates={ATTACK: 1})
    assert "<script" not in dialogue._repr_html_() and "&lt;script" in dialogue._repr_html_()
    assert "a <mark>bus</mark>" in ss.Post("a bus", targets=[ss.Span(2, 5, "bus")])._repr_html_()
    frame = ss.Records([ss.Post("a", labels={"sarcasm": 1}), ss.Post("b", labels={"sarcasm": 0})]).to_dataframe()
    assert frame["labels.sarcasm"].tolist() == [1, 0]


@pytest.mark.parametrize(("weights", "shades"), [((0.320, 0.317), ["0.01", "0.00"]), ((0.1, 0.8), ["0.00", "0.61"])])
def test_attention_is_shaded_only_as_far_as_it_differs(weights, shades):
    shaded = [{"start": 2 * n, "end": 2 * n + 1, "weight": weight} for n, weight in enumerate(weights)]
    attention = {"image_to_text": shaded, "text_to_image": [weights]}
    card = ss.Post("a b", picture=Image.new("RGB", (64, 32), "white"), attention=attention)._repr_html_()
    assert re.findall(r"rgba\(230,60,40,([\d.]+)\)", card) == shades
    heat = Image.open(io.BytesIO(base64.b64decode(re.findall('base64,(.*?)"', card)[1])))
    lowest_green, _ = heat.getchannel("G").getextrema()
    assert (lowest_green > 240) == (shades[0] == "0.01")
