"""Whatever a log holds, the table and the page are made, and any fault is a named problem."""

import copy
import json
import random

import pytest
from logs.samples import FORMATS, Log, frame

DEEP = "[" * 50_000 + "]" * 50_000
ODD_VALUES = [None, True, -1, 0.5, 1e308, 10**30, "", "\ud800\x00", "tool/result", [], [None], [{}], {}, {"kind": []}]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "content"),
    [
        ({"text": "\ud83d\x00"}, "\udc00\x00"),
        ({}, [{"type": "image", "attachment": {"attachmentId": "sha256:00", "bytes": 9}}]),
        ('{"deep": ' + DEEP + "}", "ok"),
        ('{"deep": ' + "[" * 900 + "]" * 900 + "}", "ok"),
        ('{"cut off', "ok"),
        ('{"number": ' + "9" * 5000 + "}", "[exit code: " + "9" * 5000 + "]"),
    ],
    ids=["surrogates and NULs", "image", "very deep", "deep", "not JSON", "huge numbers"],
)
def test_a_loop_of_odd_calls_is_still_seen(sessions, replayed, bridle, tmp_path, arguments, content):
    log = Log().turn()
    for _ in range(12):
        log.step().call("odd", arguments).result(content)
    log.save(sessions)
    assert replayed()["s"]["interventions"][-1]["action"] == "stop"
    bridle("report", "-o", tmp_path / "page.html")
    assert (tmp_path / "page.html").stat().st_size < 50_000


def test_nesting_in_the_line_itself(sessions, replayed):
    path = Log().turn().step().call("run_code", {}).sub_call("odd", {"deep": "HERE"}).result().save(sessions)
    path.write_bytes(path.read_bytes().replace(b'"HERE"', DEEP.encode()))
    assert replayed()["s"]["calls"] == 2


@pytest.mark.slow
def test_fifty_megabytes_of_arguments_and_of_result(sessions, replayed):
    text = "word " * 10**7
    Log().turn().step().call("write", {"content": text}).result(text).bash("ls").save(sessions, compressed=True)
    assert replayed()["s"]["calls"] == 2


def varied_logs(format):
    parent = Log("parent", format).turn().add("session/title", {"title": "Title"}).loop(5)
    parent.step("Text.").call("run_code", {"code": "x"}).sub_call("read", {"file_path": "a"}).result()
    parent.call("bash", {}).result("No.", True, {"code": "BRIDLE_DENIED", "name": "bridle/repeat"})
    parent.message("Careful.", "bridle", summary="dsh-bridle warn: repeat").message("Done.", "subagent-settled")
    parent.add("compaction/summary", {"usage": {"inputTokens": 5}}).add("compaction/end", {})
    parent.add("assistant/attempt", {"stream": [{"type": "text-chunks", "texts": ["a"]}]})
    child = parent.fork("child", origin="subagent").turn().loop(5).add("session/end-seed", {}).turn().loop(2)
    return parent.loop(6).end(kind="error", error={"message": "[dsh-bridle: repeat] Stopped."}), child


def places(value):
    for key in list(value) if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


def mangle(log, chance):
    records = copy.deepcopy([log.header, *log.events])
    for _ in range(chance.randrange(4)):
        owner, key = chance.choice(list(places(chance.choice(records))))
        owner[key] = copy.deepcopy(chance.choice(ODD_VALUES))
    for _ in range(chance.randrange(4)):
        moved = records.pop(chance.randrange(1, len(records)))
        for _ in range(chance.randrange(3)):
            records.insert(chance.randrange(1, len(records)), moved)
    lines = [json.dumps(record).encode() + b"\n" for record in records]
    data = bytearray(b"".join(map(frame, lines) if chance.random() < 0.3 else lines))
    if chance.random() < 0.3:
        start = chance.randrange(len(data))
        data[start : start + chance.choice([1, 9, len(data)])] = chance.randbytes(chance.randrange(4))
    return data


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(6))
def test_mangled_logs_never_crash_and_never_hide_a_whole_one(sessions, bridle, tmp_path, seed):
    chance = random.Random(seed)
    for number in range(50):
        (folder := sessions / str(number)).mkdir()
        for log in varied_logs(chance.choice(FORMATS)):
            log.save(folder).write_bytes(mangle(log, chance))
    Log("whole").turn().loop(500).save(sessions)
    result = bridle("replay", "--top", 200, status=1)
    assert result.stdout.splitlines()[1].split()[3:] == ["500k", "would", "stop", "whole"]
    assert all(line.startswith(str(sessions)) for line in result.stderr.splitlines()[:-1])
    bridle("replay", "--explain", "--since", "2026-06-01", status=1)
    bridle(
        "report",
        "--top",
        200,
        "--set",
        "maxCostPerDay=0.1",
        "--set",
        "maxTokensPerTurn=9000",
        "-o",
        tmp_path / "page.html",
        status=1,
    )


@pytest.mark.slow
def test_mangled_recorded_runs_are_each_read_or_named(tmp_path, bridle):
    chance = random.Random(0)
    step = {"type": "step", "input_tokens": 9, "output_tokens": 1, "text": "Text."}
    made = {"type": "call", "tool": "bash", "args": {"command": "ls"}, "result": "", "is_error": True, "exit_code": 1}
    for number in range(300):
        run = json.loads(json.dumps({"id": "run", "events": [{"type": "user"}, *[step, made] * 8]}))
        for _ in range(2):
            owner, key = chance.choice(list(places(run)))
            owner[key] = copy.deepcopy(chance.choice(ODD_VALUES))
        (tmp_path / f"{number}.jsonl").write_text(json.dumps(run) + "\n", encoding="utf-8")
    result = bridle("replay", "--json", tmp_path, status=1)
    read, named = result.stdout.splitlines(), result.stderr.splitlines()[:-1]
    assert read
    assert len(read) + len(named) == 300
    bridle("report", tmp_path, "--top", 300, "-o", tmp_path / "page.html", status=1)
