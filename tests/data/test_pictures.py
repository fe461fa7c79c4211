from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import helpers
import sarcasm_suite as ss
from sarcasm_suite.io.pictures import load_picture

GREY = Image.new("RGB", (8, 6), (100, 100, 100))


@pytest.mark.parametrize(
    ("name", "picture", "level"),
    [
        ("a.JPG", GREY.convert("L"), 100),
        ("a.jpg", GREY.convert("CMYK"), 100),
        ("a.webp", GREY, 100),
        ("a.gif", GREY, 100),
        ("a.PNG", GREY.quantize(), 100),
        ("a.png", Image.new("RGBA", (8, 6), (0, 0, 0, 0)), 255),
        ("a.png", Image.new("LA", (8, 6), (0, 128)), 127),
        ("a.png", Image.fromarray(np.full((6, 8), 100 * 257, np.uint16)), 100),
    ],
)
def test_any_picture_becomes_what_is_displayed(name, picture, level):
    picture.save(name)
    loaded, size = load_picture(name)
    assert size == (8, 6) and loaded.getpixel((3, 3)) == pytest.approx((level,) * 3, abs=2)


def post(**fields):
    return ss.read(helpers.write_lines(Path("p.jsonl"), [{"id": "p", "text": "x", "image": "a.jpg", **fields}]))[0]


def test_exif_rotation_is_applied_and_boxes_are_in_the_displayed_frame():
    picture, exif = Image.new("RGB", (160, 80), "white"), Image.Exif()
    picture.paste("black", (0, 0, 40, 80))
    exif[0x0112] = 6
    picture.save("a.jpg", exif=exif)
    loaded, size = load_picture("a.jpg", at_least=40)
    assert size == (80, 160) and loaded.size == (40, 80) and loaded.getpixel((35, 5)) < (20, 20, 20)
    assert post(boxes=[[0, 100, 80, 160]]).boxes == [ss.Box((0, 100, 80, 160))]


def test_a_box_is_trimmed_to_its_picture_or_refused(caplog):
    GREY.save("a.jpg")
    assert post(boxes=[[-1, 2, 20, 5]]).boxes == [ss.Box((0, 2, 8, 5))]
    assert "Boxes trimmed to their picture: 1" in caplog.text
    with pytest.raises(ss.SarcasmError, match=r"id p: the box .* lies outside its picture of 8 × 6"):
        post(boxes=[[10, 2, 20, 5]])


def test_cut_off_and_huge_pictures_are_refused_when_read():
    Image.effect_noise((200, 200), 50).save("a.jpg")
    Path("a.jpg").write_bytes(Path("a.jpg").read_bytes()[:3000])
    with pytest.raises(ss.SarcasmError, match=r"a.jpg can't be read"):
        post()
    Image.new("1", (9000, 9000)).save("a.jpg", "PNG")
    with pytest.raises(ss.SarcasmError, match="over the limit of 80,000,000 pixels"):
        post()


def test_a_turned_tiff_is_turned_once(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.new("RGB", (40, 20)).save(tmp_path / "a.tiff", exif=exif)
    (tmp_path / "a.csv").write_text("text,image,boxes\nx,a.tiff,0 0 20 40\n")
    assert ss.read(tmp_path / "a.csv")[0].boxes == [ss.Box((0, 0, 20, 40))]
    assert load_picture(tmp_path / "a.tiff")[0].size == (20, 40)
