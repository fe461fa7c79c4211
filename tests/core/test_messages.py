"""An option is named as its caller gives it."""

from concurrent.futures import ThreadPoolExecutor

import pytest

import sarcasm_suite as ss
from sarcasm_suite.errors import argument, called_from, pass_on_caller


@pytest.mark.parametrize(
    ("option", "as_flag", "in_python"),
    [
        (("small",), "--small", "small=True"),
        (("trust_code",), "--trust-code", "trust_code=True"),
        (("engine", "torch"), "--engine torch", 'engine="torch"'),
        (("model.pretrained_lr", None), "--model.pretrained_lr", "`pretrained_lr`"),
        (("model.lora_rank", 0), "--model.lora_rank 0", "lora_rank=0"),
        (("model.pretrained", False), "--model.pretrained false", "pretrained=False"),
        (("model.speakers",), "--model.speakers true", "speakers=True"),
        (("model.require", ["audio", "video"]), "--model.require '[audio, video]'", 'require=["audio", "video"]'),
        (("data.batch_size", None), "--data.batch_size", "`batch_size`"),
        (("llm.max_tokens", None), "--llm-max-tokens", "`max_tokens`"),
    ],
)
def test_what_no_request_can_set_is_a_flag_everywhere_but_in_python(option, as_flag, in_python):
    assert argument(*option) == in_python
    for caller in ("command", "http", "page"):
        with called_from(caller):
            assert argument(*option) == as_flag


def test_a_worker_thread_speaks_as_its_caller():
    with called_from("command"), ThreadPoolExecutor(1, initializer=pass_on_caller()) as pool:
        assert pool.submit(argument, "small").result() == "--small"


def test_a_python_caller_is_told_of_no_flag(dialogues):
    with pytest.raises(ss.SarcasmError, match='url="http'):
        ss.LLMExplainer("tiny", "")
    with pytest.raises(ss.SarcasmError, match="Unknown `task` 'emotoin'"):
        ss.AffectClassifier(task="emotoin").prepare(ss.DialogueDataModule(dialogues))
