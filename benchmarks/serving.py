"""Eight clients against `sarcasm serve` for a minute: their answers beside the command's, and the server's memory.

python benchmarks/serving.py data/isarcasm [MODELS]
"""

import json
import os
import random
import re
import socket
import subprocess
import sys
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from statistics import median
from typing import Any

import sarcasm_suite as ss

COMMAND = [sys.executable, "-m", "sarcasm_suite"]
CLIENTS, SECONDS, TEXTS = 8, 60, 40


def said(record: dict[str, Any]) -> tuple[Any, ...]:
    return record["labels"], record.get("explanation"), [each["text"] for each in record.get("targets", ())]


def memory(process: subprocess.Popen[bytes]) -> int:
    found = re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
    return int(found[1]) // 1000 if found else 0


def main(data: str, *models: str) -> None:
    texts = [each.text for each in random.Random(0).sample(ss.read(data, "test"), TEXTS)]
    lines = "".join(json.dumps({"text": text}) + "\n" for text in texts)
    command = [*COMMAND, "explain-and-classify", "-", *models]
    printed = subprocess.run(command, input=lines, stdout=subprocess.PIPE, text=True, check=True).stdout
    expected = [said(json.loads(line)) for line in printed.splitlines()]
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    os.environ["no_proxy"] = "127.0.0.1"

    def ask(number: int) -> tuple[bool, float]:
        body, began = json.dumps({"inputs": [{"text": texts[number]}]}).encode(), time.perf_counter()
        request = urllib.request.Request(
            f"http://127.0.0.1:{port}/v1/analyse", body, {"Content-Type": "application/json"}
        )
        with urllib.request.urlopen(request) as reply:
            return said(json.load(reply)["results"][0]) == expected[number], time.perf_counter() - began

    def client(seed: int) -> list[tuple[bool, float]]:
        rng, answers = random.Random(seed), []
        while time.perf_counter() < end:
            answers.append(ask(rng.randrange(TEXTS)))
        return answers

    with subprocess.Popen([*COMMAND, "serve", "--port", str(port), *models]) as server:
        try:
            while server.poll() is None:
                with suppress(OSError):
                    ask(0)
                    break
                time.sleep(1)
            end, sizes = time.perf_counter() + SECONDS, []
            with ThreadPoolExecutor(CLIENTS) as pool:
                running = pool.map(client, range(CLIENTS))
                for _ in range(6):
                    time.sleep(SECONDS / 6)
                    sizes.append(memory(server))
                same, waits = zip(*(answer for answers in running for answer in answers), strict=True)
        finally:
            server.terminate()
    print(
        f"{len(same)} answers, {sum(same)} as the command's; median wait {median(waits):.1f} s; MB every 10 s: {sizes}"
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
