"""Explaining the WITS test split with 5 beams: stock generate() against ours, and CTranslate2 if it is installed.

python benchmarks/moses_generation.py runs/moses data/wits
"""

import argparse
import tempfile
from collections.abc import Callable
from importlib.util import find_spec
from statistics import mean
from typing import Any

import torch
from transformers import AutoTokenizer, GenerationConfig
from transformers.modeling_outputs import BaseModelOutput
from turns import announce, in_turns, peak_gigabytes

import sarcasm_suite as ss
from sarcasm_suite.metrics.explanations import rouge
from sarcasm_suite.nn.devices import has_fast_bf16

Explain = Callable[[list[ss.Dialogue]], list[str]]


def stock(model: Any) -> Explain:
    """The fused encoding, then transformers' own decoder and cache, in batches of 8."""
    network, collate, options = model.network, model.collator(), model.options
    network.bart.generation_config = GenerationConfig(
        num_beams=options.beams,
        max_new_tokens=collate.target_tokens,
        min_new_tokens=1,
        no_repeat_ngram_size=options.no_repeat_ngram,
        length_penalty=options.length_penalty,
        early_stopping=True,
        decoder_start_token_id=network.prompt[0],
        eos_token_id=network.bart.config.eos_token_id,
        pad_token_id=network.bart.config.pad_token_id,
    )

    @torch.no_grad()
    def explain(dialogues: list[ss.Dialogue]) -> list[str]:
        texts = []
        for start in range(0, len(dialogues), 8):
            batch = collate(dialogues[start : start + 8])
            ids = network.bart.generate(
                encoder_outputs=BaseModelOutput(network.encode(batch)),
                attention_mask=batch.mask,
                decoder_input_ids=torch.tensor([network.prompt] * len(batch.ids)),
            )
            texts += map(collate.tokenizer.decode, ids.tolist())
        return texts

    return explain


def ours(model: Any, precision: str) -> Explain:
    explainer = model.predictor(precision=precision)
    return lambda dialogues: [each.explanation for each in explainer.predict(dialogues)]


def ctranslate2_int8(model: Any) -> Explain:
    """The same BART weights without the fusion, which CTranslate2 can't run."""
    import ctranslate2

    tokenizer, collate = AutoTokenizer.from_pretrained(model.options.backbone), model.collator()
    with tempfile.TemporaryDirectory() as folder:
        model.network.bart.save_pretrained(folder)
        tokenizer.save_pretrained(folder)
        ctranslate2.converters.TransformersConverter(folder).convert(f"{folder}/converted", quantization="int8")
        engine = ctranslate2.Translator(f"{folder}/converted", intra_threads=torch.get_num_threads())

    def explain(dialogues: list[ss.Dialogue]) -> list[str]:
        sources = [tokenizer.convert_ids_to_tokens(collate([each]).ids[0].tolist()) for each in dialogues]
        limits = {"max_batch_size": 16, "max_decoding_length": collate.target_tokens, "no_repeat_ngram_size": 3}
        found = engine.translate_batch(sources, [["<s>"]] * len(sources), beam_size=model.options.beams, **limits)
        return [collate.tokenizer.decode(tokenizer.convert_tokens_to_ids(each.hypotheses[0])) for each in found]

    return explain


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run")
    parser.add_argument("wits")
    args = parser.parse_args()
    announce()

    model = ss.load(args.run, device="cpu").module
    dialogues = sorted(ss.read(args.wits, "test"), key=model.collator().length)
    model.store.speak(dialogues)
    model.hparams.update(beams=5, no_repeat_ngram=3, consensus=0)  # the paper's search, whatever the recipe's
    precisions = ["32", *["bf16"] * has_fast_bf16(model.device)]
    contenders = {"stock generate()": stock(model), **{f"ours, {p}": ours(model, p) for p in precisions}}
    if find_spec("ctranslate2"):
        contenders["CTranslate2, int8, text only"] = ctranslate2_int8(model)
    in_turns(contenders, [dialogues[:1]])  # warm up
    timed = in_turns(contenders, [dialogues[start : start + 32] for start in range(0, len(dialogues), 32)])

    reference_seconds, reference = timed["stock generate()"]
    for name, (seconds, pieces) in timed.items():
        texts = [text for piece in pieces for text in piece]
        same = mean(a == b for a, b in zip(texts, (text for piece in reference for text in piece), strict=True))
        rouge_l = mean(rouge(text, gold.explanation)[2] for text, gold in zip(texts, dialogues, strict=True))
        print(
            f"{name:30}{seconds / len(texts):6.3f} s a dialogue {reference_seconds / seconds:5.2f}×  "
            f"same text {same:6.1%}  ROUGE-L {100 * rouge_l:.2f}"
        )
    print(f"Peak memory, all together: {peak_gigabytes():.1f} GB")


if __name__ == "__main__":
    main()
