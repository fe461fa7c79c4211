"""explain-large on its engine, beside CTranslate2 driven by hand and beside transformers' `generate`.

python benchmarks/large_explainer.py data/isarcasm

All three get the same weights and prompts, and search greedily. CTranslate2 can't convert SmolLM3 by itself, so by hand
it opens our conversion. transformers has the adapter merged, in the base's own bfloat16. This needs about 16 GB.
"""

import argparse
from statistics import mean

import ctranslate2
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, PreTrainedTokenizerBase
from turns import Contender, announce, race

import sarcasm_suite as ss
from sarcasm_suite._utils.hub import locate
from sarcasm_suite.core import Access, open_without_text_weights
from sarcasm_suite.engines import ensure_converted
from sarcasm_suite.moses import Explainer
from sarcasm_suite.nn import adapters
from sarcasm_suite.storage.sources import Stored, describe_model


def dialogues(texts: list[str]) -> list[ss.Dialogue]:
    return [ss.Dialogue([("", text)]) for text in texts]


def prompts(explainer: Explainer, texts: list[str]) -> list[list[int]]:
    batch = explainer.running.collator()(dialogues(texts))
    return [ids[mask].tolist() for ids, mask in zip(batch.ids, batch.mask, strict=True)]


def by_hand(stored: Stored, explainer: Explainer, tokenizer: PreTrainedTokenizerBase) -> Contender:
    _, folder = ensure_converted(stored, Access(), "ctranslate2")
    engine = ctranslate2.Generator(str(folder), compute_type="int8", intra_threads=torch.get_num_threads())

    def explain(texts: list[str]) -> list[str]:
        tokens = [list(map(str, prompt)) for prompt in prompts(explainer, texts)]
        found = engine.generate_batch(tokens, max_length=explainer.search.max_tokens, include_prompt_in_result=False)
        return [tokenizer.decode(each.sequences_ids[0], skip_special_tokens=True).strip() for each in found]

    return explain


@torch.no_grad()
def stock(stored: Stored, explainer: Explainer, tokenizer: PreTrainedTokenizerBase) -> Contender:
    base, (_, adapter) = stored.spec["base"], open_without_text_weights(stored, Access())
    model = AutoModelForCausalLM.from_pretrained(**locate(base["name"], "weights", base.get("commit")), dtype="auto")
    for name, weight in model.named_parameters():
        if factors := adapters.factors(adapter, name):
            weight.copy_(weight.float().addmm(factors.up, factors.down))
    options = {"max_new_tokens": explainer.search.max_tokens, "do_sample": False, "use_cache": True}

    def explain(texts: list[str]) -> list[str]:
        inputs = tokenizer.pad({"input_ids": prompts(explainer, texts)}, padding_side="left", return_tensors="pt")
        written = model.generate(**inputs, **options)[:, inputs["input_ids"].shape[1] :]
        return [text.strip() for text in tokenizer.batch_decode(written, skip_special_tokens=True)]

    return explain


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("--rows", type=int, default=96)
    parser.add_argument("--run", default="explain-large", help="an adapter for SmolLM3, in place of the starter")
    args = parser.parse_args()
    announce()
    stored, explainer = describe_model(args.run), ss.load(args.run, engine="ctranslate2", device="cpu")
    base = stored.spec["base"]
    tokenizer = AutoTokenizer.from_pretrained(**locate(base["name"], "tokenizer", base.get("commit")))
    contenders = {
        "ours": lambda texts: [each.explanation for each in explainer.predict(dialogues(texts))],
        "CTranslate2 by hand": by_hand(stored, explainer, tokenizer),
        "transformers' generate": stock(stored, explainer, tokenizer),
    }
    texts = [" ".join(post.text.split()) for post in ss.read(args.data, "test") if post.labels["sarcasm"]]
    found = race(contenders, texts[: args.rows])
    for name, written in found.items():
        print(f"{name:28}{mean(map(str.__eq__, written, found['ours'])):7.1%} in the same words as ours")


if __name__ == "__main__":
    main()
