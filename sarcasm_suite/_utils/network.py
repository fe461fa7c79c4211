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


def stop_telemetry() -> None:
    """Keep ONNX Runtime and the hub's client from reporting their use to their makers.

    Each reads its variable as it is imported, and Lightning imports both, so this must run before that. Where the
    user's program has imported them already, only their later reports can be stopped.
    """
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    if onnxruntime := sys.modules.get("onnxruntime"):
        onnxruntime.disable_telemetry_events()
    if "HF_HUB_DISABLE_TELEMETRY" not in os.environ:  # with it on, even a cached model costs a request a day
        os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
        if hub_settings := sys.modules.get("huggingface_hub.constants"):
            vars(hub_settings)["HF_HUB_DISABLE_TELEMETRY"] = True
