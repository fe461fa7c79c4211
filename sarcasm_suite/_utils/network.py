"""Keeping things on this machine."""

import ipaddress
import os
import sys


def is_loopback(host: str) -> bool:
    """Return whether a host name or an IP address can only mean this machine."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def stop_onnx_runtime_telemetry() -> None:
    """Keep ONNX Runtime from reporting its use to its makers.

    It reads its variable as it is imported, and torchmetrics imports it, so this must run before Lightning is imported.
    Where the user's program has imported it already, only its later events can be stopped.
    """
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    if onnxruntime := sys.modules.get("onnxruntime"):
        onnxruntime.disable_telemetry_events()
