"""How long `sarcasm serve --review` takes to save a decision in a large table. It needs no model.

python benchmarks/reviewing.py [ROWS] [FORMAT]

The table is made in the working folder, since the wait for the disk is part of the time. Linux only.
"""

import json
import os
import random
import subprocess
import sys
import time
from collections.abc import Iterator
from http.client import HTTPConnection
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory
from urllib.parse import urlencode, urlsplit

import sarcasm_suite as ss
from sarcasm_suite.records import Fields

DECISIONS = 500


def results(rows: int) -> Iterator[ss.Dialogue]:
    """Yield made-up results. One text in ten is the same, as short replies are in a real table."""
    for number in range(1, rows + 1):
        text = f"Lovely, train {number} is late again, and I do enjoy the platform." if number % 10 else "Great."
        yield ss.Dialogue(
            [ss.Turn("", text)],
            id=str(number),
            labels={"sarcasm": 1},
            scores={"sarcasm": {"0": 0.3, "1": 0.7}},
            explanation="The writer is annoyed that the train is late.",
            targets=[],
            models={"sarcasm": "made-up"},
            extra={"stars": number % 5},
        )


def cpu_seconds(process_id: int) -> float:
    after_name = Path(f"/proc/{process_id}/stat").read_text().rpartition(")")[2].split()
    return (int(after_name[11]) + int(after_name[12])) / os.sysconf("SC_CLK_TCK")


def ask(connection: HTTPConnection, method: str, path: str, body: Fields | None = None) -> Fields:
    connection.request(method, path, body and json.dumps(body).encode(), {"Content-Type": "application/json"})
    with connection.getresponse() as reply:
        answer: Fields = json.load(reply)
    if reply.status != 200:
        raise RuntimeError(answer)
    return answer


def main(rows: str = "20000", suffix: str = "csv") -> None:
    with TemporaryDirectory(dir=".") as folder:
        path = Path(folder, f"results.{suffix}")
        ss.write(results(int(rows)), path)
        command = [sys.executable, "-m", "sarcasm_suite", "serve", "--port", "0", "--review", str(path)]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                assert server.stdout is not None
                connection = HTTPConnection(urlsplit(server.stdout.readline().strip()).netloc)
                shown = ask(connection, "GET", f"/v1/tables/{path.name}")["rows"]
                connection.close()  # the server would drop it while so large an answer is parsed
                waits, cpu_before = [], cpu_seconds(server.pid)
                for position in random.Random(0).sample(range(len(shown)), DECISIONS):
                    query = urlencode({"id": shown[position]["facts"]["id"], "version": shown[position]["version"]})
                    route, began = f"/v1/tables/{path.name}/rows/{position}?{query}", time.perf_counter()
                    ask(connection, "PATCH", route, {"labels": {"sarcasm": 0}})
                    waits.append(1000 * (time.perf_counter() - began))
                cpu = 1000 * (cpu_seconds(server.pid) - cpu_before) / DECISIONS
            finally:
                server.kill()
        kept = sum(bool(record.reviewed) for record in ss.read(path))
    print(
        f"{len(shown):,} rows of {suffix}; {kept} of {DECISIONS} decisions kept after a kill. Wall time of a decision: "
        f"median {median(waits):.1f} ms, 99th percentile {quantiles(waits, n=100)[98]:.1f} ms, longest "
        f"{max(waits):.1f} ms. The server's CPU time: {cpu:.1f} ms a decision."
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
