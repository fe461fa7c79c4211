"""The starters on their engines, beside transformers and beside the same engines driven by hand.

python benchmarks/prediction.py classify data/isarcasm
python benchmarks/prediction.py explain data/more
python benchmarks/prediction.py pictures data/msti-pictures

The others get the same weights, through `sarcasm export`. Each ratio is the median of 3 rounds, in which the
contenders take turns. A round is a third of the records, so that every record is predicted once by each.
"""

import argparse
import os
import random
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import mean
from typing import Any

import torch
from transformers import AutoTokenizer, pipeline
from turns import Contender, announce, in_turns, race

import sarcasm_suite as ss
from sarcasm_suite.metrics.explanations import rouge
from sarcasm_suite.pipeline.sharing import export

BATCH = 32


def ours(name: str, engine: Any, answer: Callable[[Any], Any]) -> Contender:
    predictor = ss.load(name, engine=engine, device="cpu")
    return lambda texts: [answer(each) for each in predictor.predict([ss.Dialogue([("", text)]) for text in texts])]


def ctranslate2_by_hand(name: str, folder: Path) -> Contender:
    import ctranslate2

    export(name, folder, form="transformers")
    tokenizer, search = AutoTokenizer.from_pretrained(folder), ss.load(name).search
    tokenizer.add_special_tokens({"bos_token": "<s>", "eos_token": "</s>", "unk_token": "<unk>"})
    tokenizer.save_pretrained(folder)
    ctranslate2.converters.TransformersConverter(str(folder)).convert(f"{folder}/int8", quantization="int8")
    engine = ctranslate2.Translator(f"{folder}/int8", intra_threads=torch.get_num_threads())
    limits = {"max_decoding_length": search.max_tokens + 1, "no_repeat_ngram_size": search.no_repeat_ngram}

    def explain(texts: list[str]) -> list[str]:
        sources = list(map(tokenizer.convert_ids_to_tokens, tokenizer(texts, truncation=True)["input_ids"]))
        found = engine.translate_batch(
            sources, [["<s>"]] * len(texts), beam_size=search.beams, max_batch_size=BATCH, **limits
        )
        return [tokenizer.convert_tokens_to_string(each.hypotheses[0][1:]).strip() for each in found]

    return explain


def classify(name: str, posts: Sequence[ss.Post], folder: Path) -> None:
    export(name, folder / "plain", form="transformers")
    stock = pipeline("text-classification", str(folder / "plain"), trust_remote_code=True, device="cpu")
    contenders = {
        "ours": ours(name, "onnx", lambda each: each.labels["sarcasm"]),
        "transformers' pipeline": lambda texts: [
            int(each["label"]) for each in stock(texts, batch_size=BATCH, truncation=True)
        ],
    }
    on_engine, on_torch = race(contenders, [" ".join(post.text.split()) for post in posts]).values()
    print(f"{mean(map(int.__eq__, on_engine, on_torch)):.1%} of {len(posts):,} labels are the same as torch's")


def explain(name: str, posts: Sequence[ss.Post], folder: Path) -> None:
    contenders = {
        "ours": ours(name, "ctranslate2", lambda each: each.explanation),
        "ours on torch": ours(name, "torch", lambda each: each.explanation),
        "CTranslate2 by hand": ctranslate2_by_hand(name, folder / "plain"),
    }
    for contender, texts in race(contenders, [" ".join(post.text.split()) for post in posts]).items():
        scores = (rouge(text, post.explanation)[2] for text, post in zip(texts, posts, strict=True))
        print(f"{contender:28}ROUGE-L {100 * mean(scores):.2f}")


def pictures(name: str, posts: Sequence[ss.Post], folder: Path) -> None:
    """Sixty pictures that aren't in the feature cache, so DETR and OCR run too."""
    identifier = ss.load(name, device="cpu", features=folder)
    identifier.predict(posts[-2:])
    seconds, _ = in_turns({name: identifier.predict}, [posts[:60]])[name]
    print(f"{seconds / len(posts[:60]):.2f} s a picture, on {identifier.engine}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", choices=["classify", "explain", "pictures"])
    parser.add_argument("data")
    parser.add_argument("--rows", type=int, default=600, help="at most, drawn from the test split")
    parser.add_argument("--run", help="in place of the starter")
    args = parser.parse_args()
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    announce()
    posts = ss.read(args.data, "test")
    drawn = posts if len(posts) <= args.rows else random.Random(0).sample(list(posts), args.rows)
    with tempfile.TemporaryDirectory() as folder:
        if args.work == "pictures":
            pictures(args.run or "targets-en", posts, Path(folder))
        elif args.work == "classify":
            classify(args.run or "sarcasm-en", drawn, Path(folder))
        else:
            explain(args.run or "explain-en", drawn, Path(folder))


if __name__ == "__main__":
    main()
