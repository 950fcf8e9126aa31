"""Right answers, confidence, "not found" and escalation, with SmolLM2-360M in Q8_0 on llama.cpp.

python -m benchmarks.answers DATA_FOLDER WORK_FOLDER [--only PART...]

`calibration` writes calibrations.json into the work folder, in the form that core/data ships.
`escalation` needs llama.cpp's llama-server on the PATH.
"""

import json
import os
import shutil
import socket
import subprocess
import time
from contextlib import closing, contextmanager, suppress
from dataclasses import asdict
from statistics import fmean

import httpx

from benchmarks import charts, gguf_models, scoring
from benchmarks.headline import SQUAD
from benchmarks.product import Bench, citewell, main
from benchmarks.scoring import is_right_record, share
from core.cascade.calibration import fit
from models.cancel import CancelToken
from models.language.loading import open_model

PARTS = {
    "fitting": {"squad": slice(200, 600), "multihop": slice(0, 125)},
    "held out": {"squad": SQUAD, "multihop": slice(125, None)},
}
STIFFNESS = 2.0
ESCALATED = 30
DECLINED = 150


def answered(bench: Bench, name: str, part: str) -> list[tuple[dict, dict]]:
    questions = bench.load(name).answerable[PARTS[part][name] if name in PARTS[part] else slice(None)]
    records = bench.kept(f"answers-{name}-{part}", lambda: bench.answers(bench.indexed(name).name, questions))
    return list(zip(records, questions, strict=True))


def fitted(bench: Bench):
    pairs = {
        name: [
            (r["signals"], is_right_record(r, q)) for r, q in answered(bench, name, "fitting") if r["found"]
        ]
        for name in PARTS["fitting"]
    }
    return fit(pairs["squad"] + pairs["multihop"], [signals for signals, _ in pairs["squad"]], {}, STIFFNESS)


def calibration(bench: Bench) -> str:
    with closing(open_model(str(bench.model))) as model:
        identity = model.load(CancelToken()).identity
    path = bench.work / "calibrations.json"
    path.write_text(json.dumps({identity: asdict(fitted(bench))}, indent=1) + "\n")
    return str(path)


def confidence(bench: Bench) -> dict:
    result = {}
    for name in PARTS["held out"]:
        pairs = answered(bench, name, "held out")
        records, right = [record for record, _ in pairs], [is_right_record(*pair) for pair in pairs]
        scores = [record["confidence"] for record in records]
        surest = sorted(zip(scores, right, strict=True), key=lambda pair: -pair[0])[: round(0.8 * len(pairs))]
        texts = {}
        for citation in (
            citation for record in records for citation in record["citations"] if name == "squad"
        ):
            if citation["document"] not in texts:
                texts[citation["document"]] = bench.records("text", citation["document"], "--library", name)[
                    0
                ]["text"]
        result[name] = {
            "questions": len(pairs),
            "right": share(right),
            "right, in the model's own sentence": share(
                ok and not r["draft"] for r, ok in zip(records, right, strict=True)
            ),
            "mean confidence": round(fmean(scores), 3),
            "AUROC": round(scoring.auroc(scores, right), 3),
            "right among the surest 80%": share(ok for _, ok in surest),
            "doubtful": share(record["doubtful"] for record in records),
            "not found": share(not record["found"] for record in records),
            "found but uncited": sum(record["found"] and not record["citations"] for record in records),
            "quotes not verbatim": sum(
                c["quote"] not in texts[c["document"]] for r in records for c in r["citations"] if texts
            ),
        }
    return result


def declining(bench: Bench) -> dict:
    """The share of "not found". It is decided before the language model speaks, so quotes will do."""

    def declined(library: str, questions: list[dict]) -> list[bool]:
        return [not record["found"] for record in bench.batch("ask", library, questions, "--model", "quote")]

    squad, finance, papers = map(bench.indexed, ("squad", "finance", "papers"))
    topics = sorted({question["evidence"][0]["doc"] for question in squad.answerable})[::2]
    shutil.rmtree(bench.home / "libraries" / "lacking", ignore_errors=True)
    citewell(
        bench.home,
        "add",
        *(p for p in squad.documents.iterdir() if p.name not in topics),
        "--library",
        "lacking",
    )
    absent = [question for question in squad.answerable[SQUAD] if question["evidence"][0]["doc"] in topics]

    without_filing = []
    for name in sorted({question["evidence"][0]["doc"] for question in finance.questions}):
        copy = bench.home / "libraries" / "without"
        shutil.rmtree(copy, ignore_errors=True)
        shutil.copytree(bench.home / "libraries" / "finance", copy, ignore=shutil.ignore_patterns("chroma"))
        citewell(bench.home, "remove", name, "--library", "without")
        without_filing += declined(
            "without", [q for q in finance.questions if q["evidence"][0]["doc"] == name]
        )
    return {
        "squad, article absent": share(declined("lacking", absent[:DECLINED])),
        "squad, near misses": share(
            declined("squad", [q for q in squad.questions if not q["evidence"]][:DECLINED])
        ),
        "papers, answerable": share(declined("papers", papers.answerable)),
        "finance, filing present": share(declined("finance", finance.questions)),
        "finance, filing removed": share(without_filing),
    }


@contextmanager
def larger_model():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    model, url = gguf_models.q8_gguf("smollm2-1.7b-torch"), f"http://127.0.0.1:{port}"
    command = [
        "llama-server",
        "-m",
        model,
        "--host",
        "127.0.0.1",
        "--port",
        str(port),
        "-c",
        "6144",
        "--temp",
        "0",
        "-n",
        "80",
    ]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as server:
        for _ in range(120):
            with suppress(httpx.TransportError):
                if httpx.get(f"{url}/health").is_success:
                    break
            time.sleep(0.5)
        os.environ.update(
            CITEWELL_CLOUD_API="openai", CITEWELL_CLOUD_URL=f"{url}/v1", CITEWELL_CLOUD_MODEL="smollm2-1.7b"
        )
        try:
            yield
        finally:
            server.terminate()


def escalation(bench: Bench) -> dict:
    """Every question is sent up once, so that the curve can be drawn for any share."""
    pairs = [
        pair for name in PARTS["held out"] for pair in answered(bench, name, "held out")[: ESCALATED // 2]
    ]
    questions = [question for _, question in pairs]

    def send_up() -> list[dict]:
        halves = {"squad": questions[: ESCALATED // 2], "multihop": questions[ESCALATED // 2 :]}
        with larger_model():
            return [
                r
                for name, half in halves.items()
                for r in bench.answers(name, half, "--cloud", "auto", "--escalate")
            ]

    sent = bench.kept("answers-escalated", send_up)
    local = [is_right_record(*pair) for pair in pairs]
    cloud = [r["found"] and scoring.is_right(r["answer"], q) for r, q in zip(sent, questions, strict=True)]
    order = sorted(range(len(pairs)), key=lambda place: pairs[place][0]["confidence"])
    counts = range(len(pairs) + 1)
    routed = [
        fmean([cloud[p] for p in order[:count]] + [local[p] for p in order[count:]]) for count in counts
    ]
    random = [fmean(local) + (fmean(cloud) - fmean(local)) * count / len(pairs) for count in counts]
    return {
        "answered by the larger model": sum(record["route"] == "cloud" for record in sent),
        "right by share escalated": {
            f"{share}%": round(routed[len(pairs) * share // 100], 3) for share in (0, 20, 40, 100)
        },
        "chart": str(charts.escalation(routed, random, bench.work / "escalation.png")),
    }


def figures(bench: Bench) -> dict:
    """A numeric answer is right when its first figure is within 1% of the gold one, or rounds to it."""
    outcomes = {"right": 0, "declined": 0, "wrong and doubtful": 0, "wrong and confident": 0}
    for record, question in answered(bench, "finance", "held out"):
        if question["kind"] == "numeric":
            gold = scoring.numbers(question["answers"][0])[0]
            reply = scoring.own_reply(record).partition(" = ")[0]
            given = [
                number for number in scoring.numbers(reply.rpartition(": ")[2]) if not 1990 < number < 2030
            ]
            is_right = any(abs(number - gold) <= max(0.01 * gold, 0.005) for number in given)
            wrong = "wrong and doubtful" if record["doubtful"] else "wrong and confident"
            outcomes["right" if is_right else wrong if record["found"] else "declined"] += 1
    return outcomes


if __name__ == "__main__":
    main(__doc__, [calibration, confidence, declining, figures, escalation])
