import json
import os
import shutil
import subprocess
import sys

import pytest

from benchmarks import gguf_models
from models import catalogue
from tests.support.cloud_server import Answer, CloudServer
from tests.support.documents import LIGHTHOUSE, ORCHARD, write, write_pdf

pytestmark = pytest.mark.usefixtures("search_models")
COMMAND = [sys.executable, "-m", "app.main"]


def run(*words, prefix=(), environment=None):
    command = [*prefix, *COMMAND, *map(str, words)]
    return subprocess.run(
        command,
        capture_output=True,
        encoding="utf-8",
        stdin=subprocess.DEVNULL,
        env=os.environ | (environment or {}),
    )


def result(*words, **options):
    done = run(*words, "--json", **options)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
def test_a_real_model_answers_with_a_verbatim_citation_and_no_connection(tmp_path):
    pdf = write_pdf(tmp_path / "light.pdf", [["A guide"], ["The Skerry Lighthouse was completed in 1871."]])
    trace = [
        "strace",
        "-f",
        "--seccomp-bpf",
        "-A",
        "-e",
        "trace=connect,sendto,sendmsg",
        "-o",
        tmp_path / "trace",
    ]
    model = gguf_models.q8_gguf(catalogue.TEST_MODEL.name)
    (added,) = result("add", pdf, prefix=trace)
    record = result("ask", "When was the lighthouse completed?", "--model", model, prefix=trace)
    assert (added["document"], added["pages"], added["status"]) == ("light.pdf", 2, "indexed")
    assert "1871" in record["answer"] and record["answer"].endswith("[1]")
    assert (record["found"], record["route"]) == (True, "local") and 0 < record["confidence"] < 1
    (citation,) = record["citations"]
    assert citation["quote"] in run("text", "light.pdf").stdout.split("\f")[citation["page"] - 1]
    assert 0 < record["seconds"]["first_token"] <= record["seconds"]["total"]
    assert (
        "exited with 0" in (tmp_path / "trace").read_text()
        and "AF_INET" not in (tmp_path / "trace").read_text()
    )


def test_the_contract(tmp_path):
    files = [
        write(tmp_path, "a.md", LIGHTHOUSE),
        write(tmp_path, "b.md", ORCHARD),
        write(tmp_path, "bad.pdf", "x"),
    ]
    added = run("add", "--quick", *files, tmp_path / "absent.md")
    assert added.returncode == 1 and [line.split(":")[0] for line in added.stderr.splitlines()] == [
        str(tmp_path / "absent.md"),
        "bad.pdf",
    ]
    assert [(row["document"], row["status"]) for row in result("list")] == [
        ("a.md", "indexed"),
        ("b.md", "indexed"),
        ("bad.pdf", "failed"),
    ]
    assert result("list", "--library", "other") == []
    assert {p["document"] for p in result("search", "trees", "--in", "a.md")["passages"]} == {"a.md"}

    lines = [
        '{"id": 1, "question": "How many pear trees?", "x": 0}',
        "",
        "not json",
        '{"id": "b", "question": "pear trees?", "scope": "a.md"}',
    ]
    (tmp_path / "q.jsonl").write_text("\r\n".join(lines), "utf-16")
    batch = run("ask", "--questions", tmp_path / "q.jsonl", "--model", "quote", "--json")
    first, bad, scoped = map(json.loads, batch.stdout.splitlines())
    assert (first["id"], first["answer"], first["route"]) == (
        1,
        "The north field holds 240 pear trees. [1]",
        "quote",
    )
    assert "Line 3" in bad["error"] and (scoped["id"], scoped["found"], batch.returncode) == ("b", False, 1)

    assert result("summarize", "a.md", "--model", "quote")["citations"]
    assert len(run("each", "How tall is it?", "--csv", "--model", "quote").stdout.splitlines()) == 4
    assert result("remove", "a.md", "bad.pdf") == {"removed": ["a.md", "bad.pdf"]} and files[0].exists()
    run("settings", "model=quote")
    assert result("doctor", "--repair")["ok"]


@pytest.mark.parametrize(
    ("words", "status", "said"),
    [
        (["ask"], 2, "Give either a question"),
        (["search", " "], 2, "empty"),
        (["list", "--library", "../x"], 2, "library's name"),
        (["settings", "cloud=maybe"], 2, "never, ask, auto"),
        (["settings", "cloud_url=https://host.example/v1?key=abc"], 1, "no password or query"),
        (["text", "nothing.pdf"], 1, "nothing.pdf"),
        (["ask", "Why?", "--model", "missing.gguf"], 1, "missing.gguf"),
        (["search", "--questions", "absent.jsonl"], 1, "absent.jsonl"),
    ],
)
def test_an_error_is_one_sentence_with_its_status(words, status, said):
    done = run(*words, "--json")
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (
        status,
        "",
        1,
    ) and said in done.stderr


def test_without_a_terminal_ask_is_never_and_auto_escalates(tmp_path):
    run("add", "--quick", write(tmp_path, "a.md", LIGHTHOUSE))
    with CloudServer() as server:
        server.default = Answer("It stands 38 metres tall.")
        asking = ("ask", "How tall is the lighthouse?", "--model", "quote", "--escalate")
        assert result(*asking, environment=server.environment())["route"] == "quote" and server.requests == []
        assert (
            result(*asking, "--cloud", "auto", environment=server.environment())["answer"]
            == "It stands 38 metres tall. [1]"
        )
    assert len(result("cloud", "log")["requests"]) == 1


@pytest.mark.parametrize(
    ("encoding", "separator"), [("utf-8", ","), ("utf-16", "\t"), ("utf-8-sig", ";"), ("cp1252", ";")]
)
def test_a_table_gives_the_same_answer_however_it_was_saved(tmp_path, encoding, separator):
    rows = [
        ["Café price list for the crème brûlée season"],
        [],
        ["Item", "Supplier", "Price"],
        ["Éclair", "Pâtisserie Léon", "3"],
        ["Scone", "Tarn Bakery", "2"],
    ]
    (tmp_path / "PRICES.CSV").write_bytes("\r\n".join(map(separator.join, rows)).encode(encoding))
    run("add", "--quick", tmp_path / "PRICES.CSV")
    (citation,) = result("ask", "Who is the supplier of the éclair?", "--model", "quote")["citations"]
    assert (citation["quote"], citation["label"]) == ("Éclair | Pâtisserie Léon | 3", "row 4")
