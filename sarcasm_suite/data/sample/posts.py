"""The sample's posts: model-written lines, and a drawing of the thing that each one is about."""

import random
from pathlib import Path

from PIL import Image, ImageDraw

from sarcasm_suite.records import Box, Label, Post, Span

# Each thing: what posts call it, what they say of it, and its shapes on a square of side 100.
_THINGS = {
    "train": (
        ["train", "commute"],
        ["only two hours late", "stuck outside the station again", "so roomy at rush hour"],
        [("rectangle", (0, 0, 100, 80), "firebrick"), ("rectangle", (12, 12, 44, 42), "white"),
         ("rectangle", (56, 12, 88, 42), "white"), ("ellipse", (8, 70, 38, 100), "black"),
         ("ellipse", (62, 70, 92, 100), "black")],
    ),
    "cloud": (
        ["weather", "rain"],
        ["just right for a picnic", "soaked again", "so glad I left the umbrella"],
        [("ellipse", (0, 15, 60, 62), "slategray"), ("ellipse", (30, 0, 100, 62), "slategray"),
         ("line", (25, 68, 15, 100), "blue"), ("line", (52, 68, 42, 100), "blue"), ("line", (80, 68, 70, 100), "blue")],
    ),
    "cup": (
        ["coffee", "tea"],
        ["nice and cold", "tastes like a puddle", "worth every penny"],
        [("ellipse", (55, 20, 100, 70), "chocolate"), ("rectangle", (0, 0, 72, 100), "saddlebrown"),
         ("rectangle", (6, 4, 66, 18), "wheat")],
    ),
    "battery": (
        ["battery", "phone"],
        ["lasted ten whole minutes", "dead before breakfast", "flat when I need it"],
        [("rectangle", (35, 0, 65, 12), "darkgreen"), ("rectangle", (0, 12, 100, 100), "darkgreen"),
         ("rectangle", (10, 22, 90, 90), "palegreen"), ("rectangle", (10, 78, 90, 90), "red")],
    ),
}  # fmt: skip
_LINES = [
    "Lovely {}, {}",
    "Wow, what a great {}, {} 🙄",
    "I just LOVE this {}, {}",
    "@city thanks for the wonderful {}, {}",
    "Best {} ever, {}!",
    "Oh good, another perfect {}... {}",
    "Nothing beats my {} #not, {}",
    "Brilliant, yet another {}",
    "So grateful for the {}",
    "Can't get enough of this {} 🙄",
    "The {} has outdone itself, {}",
    "Yay, more {}",
]
_PRAISE = ["", "", "", "first-class ", "reliable ", "five-star ", "delightful ", "award-winning "]
_ENDINGS = ["", "", "", " #blessed", " #sarcasm", " #winning"]
_WITHOUT_TARGET = ["Well, that went brilliantly", "Yeah, right #sure", "Oh, how very surprising 🙄"]
_SINCERE = ["Here is a picture of the {}", "Any news about the {} today?"]
_POSTS, _SIZE = 200, (256, 192)


def make(folder: Path) -> list[Post]:
    rng = random.Random(0)
    (folder / "images").mkdir()
    posts = []
    for number in range(1, _POSTS + 1):
        thing = rng.choice(list(_THINGS))
        picture, box = draw_thing(thing, rng)
        picture.save(image := folder / "images" / f"{number}.png")
        names, remarks, _ = _THINGS[thing]
        line, name = rng.choice(_LINES), rng.choice(names)
        praise = rng.choice(_PRAISE)
        text = line.format(praise + name, rng.choice(remarks)) + rng.choice(_ENDINGS)
        start = line.index("{}") + len(praise)
        targets, mocked = [Span(start, start + len(name), name)], [box]
        if rng.random() < 0.06:
            text, targets, mocked = rng.choice(_WITHOUT_TARGET), [], []
        split = {0: "val", 1: "test"}.get(number % 10, "train")
        labels: dict[str, Label] = {"sarcasm": 1}
        if number % 7 == 0:
            text, targets, mocked, labels = rng.choice(_SINCERE).format(name), [], [], {"sarcasm": 0}
        posts.append(
            Post(
                text,
                id=str(number),
                split=split,
                image=image,
                targets=targets,
                boxes=mocked,
                labels=labels,
                extra={"origin": "model-written"},
            )
        )
    return posts


def draw_thing(thing: str, rng: random.Random) -> tuple[Image.Image, Box]:
    """The thing somewhere in a plain landscape, and its box."""
    picture = Image.new("RGB", _SIZE, (rng.randint(190, 235), rng.randint(215, 240), 250))
    draw = ImageDraw.Draw(picture)
    draw.circle((rng.randrange(_SIZE[0]), rng.randint(10, 50)), rng.randint(10, 20), "gold")
    draw.rectangle((0, rng.randint(120, 170), *_SIZE), (rng.randint(190, 230), 215, rng.randint(150, 190)))
    width, height = (rng.randint(70, 120) for _ in range(2))
    left, top = rng.randint(0, _SIZE[0] - width), rng.randint(0, _SIZE[1] - height)
    for shape, (x0, y0, x1, y1), colour in _THINGS[thing][2]:
        corners = [left + x0 * width / 100, top + y0 * height / 100, left + x1 * width / 100, top + y1 * height / 100]
        getattr(draw, shape)(corners, fill=colour, width=4)
    return picture, Box((left, top, left + width, top + height))
