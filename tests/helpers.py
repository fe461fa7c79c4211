"""Tiny networks and generated files, in the real on-disk formats."""

import hashlib
import json
import os
import subprocess
import sys
import threading
from contextlib import contextmanager
from dataclasses import replace
from fractions import Fraction
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np

from sarcasm_suite.io import Reader, records_from
from sarcasm_suite.records import Broken

ROOT = Path(__file__).parent.parent
COMMAND = [sys.executable, "-m", "sarcasm_suite"]
MEANINGS = {"red": "Asha mocks the food.", "green": "Ravi is late."}
LIKELIEST = "Asha"

# The type of each pretrained network that a recipe names. The real tier checks them against the hub.
HUB_MODELS = {
    "facebook/bart-base": "bart",
    "facebook/bart-large-cnn": "bart",
    "facebook/mbart-large-50-many-to-many-mmt": "mbart",
    "facebook/dinov2-small": "dinov2",
    "facebook/detr-resnet-50": "detr",
    "HuggingFaceTB/SmolLM3-3B": "smollm3",
    "FacebookAI/roberta-base": "roberta",
    "FacebookAI/roberta-large": "roberta",
    "FacebookAI/xlm-roberta-base": "xlm-roberta",
    "distilbert/distilroberta-base": "roberta",
    "google-bert/bert-base-uncased": "bert",
    "google-bert/bert-large-uncased": "bert",
}


def make_backbones(folder):
    """One network of each type that the models take, 32 wide, as Hugging Face folders."""
    import tokenizers
    import torch
    import transformers as hf
    from tokenizers import processors

    corpus = [path.read_text() for path in sorted((ROOT / "sarcasm_suite/data/sample").glob("[dp]*.*"))]
    corpus += [" red green blue high low left right"] * 20
    pieces = tokenizers.ByteLevelBPETokenizer()
    pieces.train_from_iterator(corpus, 700, show_progress=False, special_tokens=["<s>", "<pad>", "</s>", "<unk>"])
    pieces.post_processor = processors.RobertaProcessing(("</s>", 2), ("<s>", 0), add_prefix_space=False)
    words = tokenizers.BertWordPieceTokenizer()
    words.train_from_iterator(corpus, 700, show_progress=False)
    words.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))

    def wrap(trained, pad, unknown):
        backend = tokenizers.Tokenizer.from_str(trained.to_str())
        return hf.PreTrainedTokenizerFast(tokenizer_object=backend, pad_token=pad, unk_token=unknown)

    common = {"vocab_size": 700, "max_position_embeddings": 130}
    both = {"layers": 2, "attention_heads": 2, "ffn_dim": 64}
    seq2seq = {f"{side}_{key}": value for side in ("encoder", "decoder") for key, value in both.items()}
    seq2seq |= common | {"d_model": 32, "init_std": 0.1}
    encoder = common | {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 64}
    torch.manual_seed(0)
    models = {
        "bart": hf.BartForConditionalGeneration(hf.BartConfig(**seq2seq)),
        "mbart": hf.MBartForConditionalGeneration(hf.MBartConfig(**seq2seq, scale_embedding=True)),
        "roberta": hf.RobertaModel(hf.RobertaConfig(**encoder)),
        "bert": hf.BertModel(hf.BertConfig(**encoder)),
    }
    for name, model in models.items():
        model.save_pretrained(folder / name)
        tokenizer = wrap(words, "[PAD]", "[UNK]") if name == "bert" else wrap(pieces, "<pad>", "<unk>")
        tokenizer.save_pretrained(folder / name)
    hf.Dinov2Model(hf.Dinov2Config(hidden_size=32, num_hidden_layers=4, num_attention_heads=2)).save_pretrained(
        folder / "dinov2"
    )
    resnet = hf.ResNetConfig(embedding_size=8, hidden_sizes=[8] * 4, depths=[1] * 4, out_features=["stage4"])
    detr = {name: value for name, value in seq2seq.items() if name not in common} | {"num_queries": 6, "num_labels": 3}
    hf.DetrForObjectDetection(hf.DetrConfig(backbone_config=resnet, **detr)).save_pretrained(folder / "detr")
    t5 = {"d_model": 32, "d_kv": 16, "d_ff": 64, "num_layers": 2, "num_heads": 2, "vocab_size": 700}
    t5 |= (tokens := {"decoder_start_token_id": 1, "pad_token_id": 1, "eos_token_id": 2})
    sound = {name: value for name, value in encoder.items() if name not in common} | {"conv_dim": [8] * 7}
    speech = {name: value for name, value in seq2seq.items() if name not in common}
    flan = {"feed_forward_proj": "gated-gelu", "tie_word_embeddings": False}
    decoder = {"num_hidden_layers": 2, "no_rope_layers": [1, 0], "num_key_value_heads": 1, "initializer_range": 0.1}
    decoder |= {"bos_token_id": 0, "pad_token_id": 1, "eos_token_id": 2}
    others = {
        "t5": hf.T5ForConditionalGeneration(hf.T5Config(**t5)),
        "flan-t5": hf.T5ForConditionalGeneration(hf.T5Config(**t5, **flan)),
        "pegasus": hf.PegasusForConditionalGeneration(hf.PegasusConfig(**seq2seq | tokens)),
        "whisper": hf.WhisperModel(hf.WhisperConfig(**speech, vocab_size=700, **tokens)),
        "wav2vec2": hf.Wav2Vec2Model(hf.Wav2Vec2Config(**sound)),
        "smollm3": hf.SmolLM3ForCausalLM(hf.SmolLM3Config(**encoder | decoder)).bfloat16(),  # as it is published
    }
    head = others["flan-t5"].lm_head  # which has weights of its own, as the real one's has
    head.weight = torch.nn.Parameter(head.weight.detach().roll(1, 0) / t5["d_model"] ** 0.5)
    pieces.post_processor = processors.TemplateProcessing("$A </s>", "$A </s> $B </s>", [("</s>", 2)])
    for name, model in others.items():
        model.save_pretrained(folder / name)
        wrap(pieces, "<pad>", "<unk>").save_pretrained(folder / name)
    return {name: str(folder / name) for name in (*models, "dinov2", "detr", *others)}


def tiny_options(kind, backbones):
    """Model options that make any recipe small."""
    if kind == "moses":
        return {
            "backbone": backbones["bart"],
            "fusion_layer": 1,
            "modality_width": 8,
            "modality_layers": 1,
            "max_target_tokens": 12,
            "beams": 2,
        }
    if kind == "affect":
        return {"text_encoder": backbones["roberta"]}
    return {
        "text_encoder": backbones["roberta"],
        "backbone": "test_resnet",
        "proposer": backbones["detr"],
        "pretrained_backbone": False,
        "image_size": 224,
        "width": 16,
        "lstm_hidden": 8,
        "neck_width": 4,
    }


def as_flags(options):
    return [word for name, value in options.items() for word in (f"--{name}", str(value))]


def trainer(**options):
    import pytorch_lightning as pl

    quiet = dict.fromkeys(["logger", "enable_checkpointing", "enable_progress_bar", "enable_model_summary"], False)
    return pl.Trainer(**{"accelerator": "cpu", "max_epochs": 1, "num_sanity_val_steps": 0} | quiet | options)


def write_lines(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")
    return path


def read_lines(source):
    text = source.read_text(encoding="utf-8") if isinstance(source, Path) else source
    return [json.loads(line) for line in text.split("\n") if line]


def split_of(number, total):
    return "train" if number < total - 8 else "val" if number < total - 3 else "test"


def make_dialogues(folder, total=24):
    """Labelled, explained dialogues of different lengths. Some lack audio, video or both."""
    rng, records = np.random.default_rng(0), []
    folder.mkdir(parents=True, exist_ok=True)
    for n in range(total):
        turns = [
            {"speaker": "Asha", "text": "I made dinner " * (1 + n % 3)},
            {"speaker": "Ravi", "text": f"Lovely {n}"},
        ]
        record = {"id": f"d{n}", "split": split_of(n, total), "turns": turns, "target": "Asha"}
        record |= {"explanation": f"Ravi mocks Asha GOLD{n}", "english_explanation": "Ravi is rude"}
        record["labels"] = {"sarcasm": n % 2, "humour": n // 2 % 2, "emotion": ["joy", "anger", "fear"][n % 3]}
        record["labels"]["sentiment"] = ["negative", "neutral", "positive"][n // 2 % 3]
        for name, width, absent in (("audio", 7, n % 4 == 3), ("video", 10, n % 3 == 0)):
            if not absent:
                np.save(folder / f"{name}{n}.npy", rng.normal(size=(2 + 5 * (n % 7), width)))
                record[name] = f"{name}{n}.npy"
        records.append(record)
    return write_lines(folder / "dialogues.jsonl", records)


def make_posts(folder, total=16):
    """Labelled posts. Some have no picture, no box or no target."""
    from PIL import Image

    records = []
    folder.mkdir(parents=True, exist_ok=True)
    for n in range(total):
        record = {"id": f"p{n}", "split": split_of(n, total), "text": "Lovely train " + "again " * (n % 5) + str(n)}
        record |= {"targets": ["train"] if n % 3 else [], "labels": {"sarcasm": n % 2}}
        if n % 4 != 3:
            picture, box = Image.new("RGB", (120 + n, 90), "white"), [10 + n, 20, 70 + n, 60]
            picture.paste("red", box)
            picture.save(folder / f"{n}.jpg")
            record |= {"image": f"{n}.jpg", "boxes": [{"box": box}] if n % 4 != 2 else []}
        records.append(record)
    return write_lines(folder / "posts.jsonl", records)


def write_film(path, shown, heard, codec="mpeg4", layout="stereo"):
    """A frame at each time ``shown``, ten times as bright as its second. Second n of ``heard`` is 100(n + 1) Hz."""
    import av

    with av.open(path, "w") as container:
        if len(shown):
            picture = container.add_stream(
                codec,
                25,
                width=32,
                height=32,
                options={"g": "125", "sc_threshold": "0" if codec == "libx264" else "999999999"},
            )
        if len(heard):
            sound = container.add_stream("aac" if path.endswith("mp4") else "ac3", 48_000, layout=layout)
        for time in shown:
            frame = av.VideoFrame.from_ndarray(np.full((32, 32, 3), min(int(time + 1e-6) * 10, 255), np.uint8))
            frame.pts, frame.time_base = round(time * 25), Fraction(1, 25)
            container.mux(picture.encode(frame))
        for second in heard:
            tone = 0.3 * np.sin(2 * np.pi * (second + 1) * np.arange(48_000) / 480, dtype="f")
            frame = av.AudioFrame.from_ndarray(np.tile(tone, (sound.channels, 1)), "fltp", sound.layout.name)
            frame.pts, frame.time_base, frame.sample_rate = second * 48_000, Fraction(1, 48_000), 48_000
            container.mux(sound.encode(frame))
        for stream in container.streams:
            container.mux(stream.encode(None))
    return Path(path)


def run_command(*words, **options):
    """The real command, in a process of its own."""
    environment = os.environ | options.pop("env", {})
    return subprocess.run([*COMMAND, *map(str, words)], capture_output=True, text=True, env=environment, **options)


@contextmanager
def loopback(answer, headers=None):
    """Serve on this machine. ``answer(path, body)`` returns a status, bytes and, to break off, a longer length."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, body, *length = answer(self.path, self.rfile.read(int(self.headers.get("Content-Length", 0))))
            self.send_response(status)
            self.send_header("Content-Length", str(length[0] if length else len(body)))
            for name, value in ({"Content-Type": "application/json"} | (headers or {})).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

        do_POST = do_HEAD = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


class Guesser:
    """In the place of a pipeline, without torch. It gives every row the same label."""

    def __init__(self, label, explainer="guesser"):
        self.label, self.models = label, {"sarcasm": "guesser", "explanations": explainer, "targets": "guesser"}

    def stream(self, given):
        return self.answer_window(list(records_from(given, Reader("dialogues"))))

    def answer_window(self, window, *_):
        answers = {"labels": {"sarcasm": self.label}, "scores": {"sarcasm": {"0": 0.5, "1": 0.5}}, "targets": []}
        answers |= {"explanation": "A guess." * self.label, "explanation_applies": bool(self.label)}
        results = (
            each.as_result() if isinstance(each, Broken) else replace(each.unannotated(), **answers) for each in window
        )
        return [replace(result, models=self.models) for result in results]


def sha256(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


def assert_holds(found, expected):
    """A later release may add fields, and floats may differ in their last digits between machines."""
    import pytest

    if isinstance(expected, dict):
        assert found.keys() >= expected.keys(), expected.keys() - found.keys()
        for name, value in expected.items():
            assert_holds(found[name], value)
    elif isinstance(expected, list):
        for pair in zip(found, expected, strict=True):
            assert_holds(*pair)
    else:
        assert found == (pytest.approx(expected, rel=1e-3, abs=3e-4) if isinstance(expected, float) else expected)
