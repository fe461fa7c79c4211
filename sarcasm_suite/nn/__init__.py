"""Parts that several models share: text networks, adapters, and the fusion blocks."""

from sarcasm_suite.nn.devices import choose_device, has_fast_bf16, is_first_process, moved
from sarcasm_suite.nn.dialogue_text import Fitted, Line, count_cuts, fit_dialogue
from sarcasm_suite.nn.pretrained import TextDescription, Tokenizer, choose_attention, fetch_tokenizer, padded, window
