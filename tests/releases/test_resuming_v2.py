"""A run that release 0.1.0 began can be resumed: the checksums here are those that it stored for these files."""

import shutil
from pathlib import Path

import pytest

import helpers
import sarcasm_suite as ss

POSTS = {
    "posts.csv": "text,targets,image,sarcasm\nLovely train,train,,1\nThe bus came,,,0\nA free pool,pool,,1\n",
    "posts.jsonl": '{"text": "Lovely train", "targets": ["train"]}\n{"text": "Fine", "targets": [], "reviewed": 0}\n',
}
STORED = {  # of the train and the val split
    ("dialogues", "reviews.csv"): (
        "4660bec1c0b4c68331b42070d582d83904014a55564131f15a0b2688d7744779 "
        "3d7dd26c6f051adbe907a54ab8c70a66a612a30a3eb81173686c0eee0f36e71d"
    ),
    ("dialogues", "reviews.xlsx"): (
        "4660bec1c0b4c68331b42070d582d83904014a55564131f15a0b2688d7744779 "
        "3d7dd26c6f051adbe907a54ab8c70a66a612a30a3eb81173686c0eee0f36e71d"
    ),
    ("dialogues", "reviews.parquet"): (
        "b4d8a5dc08b1a327d877fa3b9c048eba1fb631d0b81e642e814dcc103a5af311 "
        "c5a456158bd1ddeb3ec1cc17621d0d84c08eeaac0cfe3cd4b6dbdc07b7112a21"
    ),
    ("dialogues", "reviews.jsonl"): (
        "f405fe6fbb818703865e16753ddd296666d2e82d7afb55f967fe457e466bfd53 "
        "5a37c3c43b60d4fb711f19361f3b3a7c2551603cea58312603283231f2a42627"
    ),
    ("dialogues", "posts.csv"): (
        "6b532d545b2d6ea04e9c0c1d202b84588d59226b6a33549012242be45b013506 "
        "5ca94389b836344ac0d2946cbbb69e5df52f92e7fde16984fd1ce7383a84da9a"
    ),
    ("dialogues", "posts.jsonl"): (
        "a91a4f2af760fa5fa977497e7b11a8ab3e87431bab86a38c05d30f8cb963992f "
        "71b14ed9dbc9c3f8921964322c31d1eecb66d30dbe1417013e46d32a85f0f4fd"
    ),
    ("posts", "reviews.csv"): (
        "de8a11257454efc3f8962a8ebd718813fd8ad9bad3ef2e1d670d50590eeae3ce "
        "7ac5861b36df943b68d413069cb2561ba441ebe8fbda879508b1763db5919900"
    ),
    ("posts", "posts.jsonl"): (
        "2a0c28354741205e554a9af60ee49da118009bf9a4f4963b727ce626a80bf23c "
        "436850e91299c751799fd603c0618b65a97fbd61bbd4a5bdd7ded9f24c4a9362"
    ),
}


@pytest.mark.parametrize(("kind", "name"), STORED)
def test_the_same_data_isn_t_taken_for_changed(kind, name):
    shutil.copytree(helpers.ROOT / "tests/fixtures/v2/outputs", ".", dirs_exist_ok=True)
    for file, content in POSTS.items():
        Path(file).write_text(content)
    stored = dict(zip(("train", "val"), STORED[kind, name].split(), strict=True))
    module = {"dialogues": ss.DialogueDataModule, "posts": ss.PostDataModule}[kind]
    assert module(name).changed_splits(stored) == []
    if name in POSTS:
        Path(name).write_text(POSTS[name].replace("Lovely", "Nice"))
        assert len(module(name).changed_splits(stored)) == 1
