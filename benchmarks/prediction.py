"""The starters on their engines, beside transformers and beside the same engines driven by hand.

python benchmarks/prediction.py classify data/isarcasm
python benchmarks/prediction.py explain data/more
python benchmarks/prediction.py cold
python benchmarks/prediction.py pictures data/msti-pictures

The others get the same weights, through `sarcasm export`. Each ratio is the median of 3 rounds, in which the
contenders take turns. A round is a third of the test split, so that every record is predicted once by each.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from statistics import mean, median
from typing import Any

import torch
from transformers import AutoTokenizer, PreTrainedTokenizerFast, pipeline
from turns import announce, in_turns

import sarcasm_suite as ss
from sarcasm_suite.metrics.explanations import rouge
from sarcasm_suite.pipeline.sharing import export

Contender = Callable[[list[str]], list[Any]]
BATCH, ROUNDS = 32, 3
BARE_SCRIPT = """
import sys
from transformers import AutoModelForSequenceClassification, PreTrainedTokenizerFast
model = AutoModelForSequenceClassification.from_pretrained(sys.argv[1], trust_remote_code=True)
print(model(**PreTrainedTokenizerFast.from_pretrained(sys.argv[1])(sys.argv[2], return_tensors="pt")).logits)
"""


def race(contenders: Mapping[str, Contender], texts: list[str]) -> dict[str, list[Any]]:
    """Prints the speeds, with that of the first contender as a multiple of each. Returns the answers."""
    in_turns(contenders, [texts[:2]])
    size = -(-len(texts) // ROUNDS)
    rounds = [in_turns(contenders, [texts[start : start + size]]) for start in range(0, len(texts), size)]
    ours = next(iter(contenders))
    for name in contenders:
        speed, ratio = len(texts) / sum(r[name][0] for r in rounds), median(r[name][0] / r[ours][0] for r in rounds)
        print(f"{name:28}{speed:8.3f} a second; ours is {ratio:.2f}×", flush=True)
    return {name: [answer for r in rounds for answer in r[name][1][0]] for name in contenders}


def ours(name: str, engine: Any, answer: Callable[[Any], Any]) -> Contender:
    predictor = ss.load(name, engine=engine, device="cpu")
    return lambda texts: [answer(each) for each in predictor.predict([ss.Dialogue([("", text)]) for text in texts])]


def onnx_by_hand(name: str, folder: Path) -> Contender:
    """Its own dynamic int8 quantisation, and batches sorted by length."""
    import onnxruntime
    from onnxruntime.quantization import quantize_dynamic

    export(name, folder, form="onnx")
    quantize_dynamic(folder / "model.onnx", folder / "int8.onnx", ["MatMul"], per_channel=True)
    options, tokenizer = onnxruntime.SessionOptions(), PreTrainedTokenizerFast.from_pretrained(folder)
    options.intra_op_num_threads = torch.get_num_threads()
    session = onnxruntime.InferenceSession(folder / "int8.onnx", options)

    def classify(texts: list[str]) -> list[int]:
        rows, labels = tokenizer(texts, truncation=True)["input_ids"], {}
        order = sorted(range(len(texts)), key=lambda index: len(rows[index]))
        for batch in (order[start : start + BATCH] for start in range(0, len(order), BATCH)):
            inputs = tokenizer([texts[index] for index in batch], padding=True, truncation=True, return_tensors="np")
            labels |= zip(batch, session.run(None, dict(inputs))[0].argmax(1).tolist(), strict=True)
        return [labels[index] for index in range(len(texts))]

    return classify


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
        "ours on torch": ours(name, "torch", lambda each: each.labels["sarcasm"]),
        "transformers' pipeline": lambda texts: [
            int(each["label"]) for each in stock(texts, batch_size=BATCH, truncation=True)
        ],
        "ONNX Runtime by hand": onnx_by_hand(name, folder / "onnx"),
    }
    found = race(contenders, [" ".join(post.text.split()) for post in posts])
    for contender, labels in found.items():
        print(f"{contender:28}{mean(map(int.__eq__, labels, found['ours on torch'])):7.1%} of torch's labels")


def explain(name: str, posts: Sequence[ss.Post], folder: Path) -> None:
    contenders = {
        "ours": ours(name, "ctranslate2", lambda each: each.explanation),
        "ours on torch": ours(name, "torch", lambda each: each.explanation),
        "CTranslate2 by hand": ctranslate2_by_hand(name, folder / "plain"),
    }
    for contender, texts in race(contenders, [" ".join(post.text.split()) for post in posts]).items():
        scores = (rouge(text, post.explanation)[2] for text, post in zip(texts, posts, strict=True))
        print(f"{contender:28}ROUGE-L {100 * mean(scores):.2f}")


def cold(name: str, folder: Path) -> None:
    def process(*words: str) -> Contender:
        return lambda texts: [
            subprocess.run([sys.executable, *words, text], capture_output=True, check=True) for text in texts[:1]
        ]

    export(name, folder / "plain", form="transformers")
    command = ("-m", "sarcasm_suite", "predict", name)
    contenders = {
        "ours": process(*command, "--text"),
        "ours on torch": process(*command, "--engine", "torch", "--text"),
        "a bare transformers script": process("-c", BARE_SCRIPT, str(folder / "plain")),
    }
    race(contenders, ["Oh good. Rain again."] * ROUNDS)


def pictures(name: str, posts: Sequence[ss.Post], folder: Path) -> None:
    """Sixty pictures that aren't in the feature cache, so DETR and OCR run too."""
    identifier = ss.load(name, device="cpu", features=folder)
    identifier.predict(posts[-2:])
    seconds, _ = in_turns({name: identifier.predict}, [posts[:60]])[name]
    print(f"{seconds / len(posts[:60]):.2f} s a picture, on {identifier.engine}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", choices=["classify", "explain", "cold", "pictures"])
    parser.add_argument("data", nargs="?")
    parser.add_argument("--run", help="in place of the starter")
    args = parser.parse_args()
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    announce()
    with tempfile.TemporaryDirectory() as folder:
        if args.work == "cold":
            cold(args.run or "sarcasm-en", Path(folder))
        elif args.work == "pictures":
            pictures(args.run or "targets-en", ss.read(args.data, "test"), Path(folder))
        elif args.work == "classify":
            classify(args.run or "sarcasm-en", ss.read(args.data, "test"), Path(folder))
        else:
            explain(args.run or "explain-en", ss.read(args.data, "test"), Path(folder))


if __name__ == "__main__":
    main()
