"""Our libraries report nothing. No test here ever lets ONNX Runtime start with its reports on."""

import os
import subprocess
import sys
import textwrap

import pytest


def run_python(program, home):
    """Run in a bare environment, since ONNX Runtime also keeps quiet where a variable says that this is CI."""
    kept = {name: os.environ[name] for name in ("PATH", "SYSTEMROOT", "OMP_NUM_THREADS") if name in os.environ}
    environment = kept | {"HOME": str(home), "HF_HUB_OFFLINE": "1"}
    command = [sys.executable, "-c", textwrap.dedent(program)]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_a_fresh_process_leaves_no_device_id_in_an_empty_home(tmp_path):
    program = """
        import os, sys

        def stop_before_it_reports(event, arguments):
            if event == "import" and arguments[0] == "onnxruntime" and os.environ.get("ORT_DISABLE_TELEMETRY") != "1":
                sys.exit("ONNX Runtime was about to start with its telemetry on.")

        sys.addaudithook(stop_before_it_reports)
        import sarcasm_suite.metrics
        import onnxruntime
    """
    run_python(program, tmp_path)
    assert not list(tmp_path.rglob("Microsoft"))


def test_later_events_are_stopped_where_the_program_imported_it_first(tmp_path):
    program = """
        import sys, types

        sys.modules["onnxruntime"] = types.SimpleNamespace(disable_telemetry_events=lambda: print("stopped"))
        import sarcasm_suite
    """
    assert run_python(program, tmp_path) == "stopped\n"


@pytest.mark.parametrize(
    "order", ["sarcasm_suite, huggingface_hub.constants", "huggingface_hub.constants, sarcasm_suite"]
)
def test_the_hub_s_telemetry_is_off_whichever_is_imported_first(tmp_path, order):
    program = f"import {order}; print(huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY)"
    assert run_python(program, tmp_path) == "True\n"
