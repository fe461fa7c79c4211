"""Our models in other libraries: inference engines that run their text networks, and exports."""

from sarcasm_suite.engines.choosing import Engine, choose_engine
from sarcasm_suite.engines.conversions import ensure_converted, is_converted, open_on_engine
from sarcasm_suite.engines.memory import NotEnoughMemory, check_memory, memory_needed
