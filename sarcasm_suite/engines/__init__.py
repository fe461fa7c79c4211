"""Our models in other libraries: inference engines that run their text networks, and exports."""

from sarcasm_suite.engines.opening import Engine, open_fast
