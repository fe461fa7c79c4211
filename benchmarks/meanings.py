"""How well the starters say what unseen sarcastic texts mean, and what their writers feel.

python benchmarks/meanings.py sheet data sheet.jsonl     # both explainers' sentences, shuffled and without their names
python benchmarks/meanings.py judged data judged.jsonl   # that sheet, once each row has "kept": true or false
python benchmarks/meanings.py feelings data              # sentiment and emotion, with the explanation and without

It reads what `starter_data/prepare.py data explanations` wrote. Explanations are cached, so each is written once.
"""

import json
import random
import sys
from dataclasses import replace
from pathlib import Path
from statistics import fmean

from scipy.stats import binomtest

import sarcasm_suite as ss
from sarcasm_suite.pipeline import with_hints

RESULTS = Path(__file__).parent / "results" / "explain-large"
EXPLAINERS = ("explain-large", "explain-en")
JUDGED = {"dialogues": 30, "posts": 20}  # from the real texts, and as many from the model-written ones


def held_out(data: Path, name: str) -> list[ss.Dialogue]:
    """The test records, in a random order."""
    return list(ss.read(data / "starters" / "explanations" / name / "test.jsonl"))


def kind_of(record: ss.Dialogue) -> str:
    return "posts" if len(record.turns) == 1 else "dialogues"


def to_judge(data: Path, name: str) -> list[ss.Dialogue]:
    records = held_out(data, name)
    return [each for kind, most in JUDGED.items() for each in [own for own in records if kind_of(own) == kind][:most]]


def explained(explainer: str, records: list[ss.Dialogue]) -> list[ss.Dialogue]:
    model = ss.load(explainer)
    model.languages = None
    return with_hints(model, records)


def sheet_rows(data: Path) -> list[dict]:
    sources = {record.id: name for name in ("real", "pairs") for record in to_judge(data, name)}
    records = [*to_judge(data, "real"), *to_judge(data, "pairs")]
    rows = [
        {"explainer": explainer, "source": sources[each.id], "record": each}
        for explainer in EXPLAINERS
        for each in explained(explainer, records)
    ]
    random.Random(0).shuffle(rows)
    return rows


def write_sheet(data: Path, path: Path) -> None:
    with path.open("w", encoding="utf-8") as file:
        for number, row in enumerate(sheet_rows(data), 1):
            shown = {"row": number, "text": row["record"].transcript, "explanation": row["record"].hint}
            file.write(json.dumps(shown, ensure_ascii=False) + "\n")


def sum_up(data: Path, path: Path) -> None:
    kept = {row["row"]: row["kept"] for row in map(json.loads, path.read_text(encoding="utf-8").splitlines())}
    rows = [
        {"id": row["record"].id, "kind": kind_of(row["record"]), "source": row["source"], "explainer": row["explainer"]}
        | {"explanation": row["record"].hint, "kept": kept[number], "judged_by": "model"}
        for number, row in enumerate(sheet_rows(data), 1)
    ]

    real = to_judge(data, "real")
    flagged = {each.id for each in ss.load("sarcasm-en").predict(real) if each.sarcastic}
    rows = [row | {"flagged": row["id"] in flagged} if row["source"] == "real" else row for row in rows]

    def share(**wanted: str | bool) -> dict:
        verdicts = [row["kept"] for row in rows if wanted.items() <= row.items()]
        interval = binomtest(sum(verdicts), len(verdicts)).proportion_ci(method="wilson")
        bounds = [100 * interval.low, 100 * interval.high]
        return {"meaning_kept": 100 * fmean(verdicts), "interval": bounds, "count": len(verdicts)}

    groups = {kind: {"kind": kind} for kind in JUDGED} | {source: {"source": source} for source in ("real", "pairs")}
    groups["flagged"] = {"flagged": True}  # the real texts whose explanation a user would see
    sets = {
        name: share(explainer=EXPLAINERS[0], **wanted) | {"baseline": share(explainer=EXPLAINERS[1], **wanted)}
        for name, wanted in groups.items()
    }
    RESULTS.mkdir(exist_ok=True)
    lines = (json.dumps(row, ensure_ascii=False) + "\n" for row in sorted(rows, key=lambda row: row["id"]))
    (RESULTS / "judgements.jsonl").write_text("".join(lines), encoding="utf-8")
    (RESULTS / "metrics.json").write_text(json.dumps({"sets": sets}, indent=1) + "\n", encoding="utf-8")
    print(json.dumps(sets, indent=1))


def feelings(data: Path) -> None:
    complaints = [each for each in to_judge(data, "pairs") if each.labels["sentiment"] == "negative"]
    hinted = explained(EXPLAINERS[0], [*complaints, *to_judge(data, "real")])
    is_flagged = [each.sarcastic for each in ss.load("sarcasm-en").predict(complaints)]
    print(f"Complaints judged sarcastic: {sum(map(bool, is_flagged))} of {len(complaints)}")
    for task, label in (("sentiment", "negative"), ("emotion", "joy")):
        classifier = ss.load(f"{task}-en")
        classifier.languages = None
        as_meant = [each.labels[task] for each in classifier.predict(hinted)]
        as_worded = [each.labels[task] for each in classifier.predict([replace(each, hint=None) for each in hinted])]
        given = [as_meant[row] if flagged else as_worded[row] for row, flagged in enumerate(is_flagged)]
        print(f"Complaints called {label}: {given.count(label)} by the whole pass, ", end="")
        print(f"{as_worded[: len(complaints)].count(label)} from the words alone")
        for name, rows in (("complaints", range(len(complaints))), ("real", range(len(complaints), len(hinted)))):
            right = [
                (as_meant[row] == hinted[row].labels[task], as_worded[row] == hinted[row].labels[task]) for row in rows
            ]
            gained, lost = right.count((True, False)), right.count((False, True))
            with_it, without = (100 * fmean(own) for own in zip(*right, strict=True))
            p = binomtest(gained, gained + lost).pvalue if gained + lost else 1.0  # McNemar's exact test
            print(f"{task}, {len(right)} {name}: {with_it:.0f} % right with it, {without:.0f} % without, p {p:.1g}")


if __name__ == "__main__":
    {"sheet": write_sheet, "judged": sum_up, "feelings": feelings}[sys.argv[1]](*map(Path, sys.argv[2:]))
