"""``python -m sarcasm_suite``, for launchers such as torchrun."""

from sarcasm_suite.cli.main import run

if __name__ == "__main__":
    run()
