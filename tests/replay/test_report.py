import json
import os
import shutil
import subprocess
from html import unescape
from xml.sax.saxutils import quoteattr

import pytest
from logs.samples import DAY, NOON, Log

HOSTILE = '</title></code></details><script>document.title="run"</script><img src=x>"\' onclick="x" {{7*7}} &amp;'
DENIED = {"code": "BRIDLE_DENIED", "name": "bridle/repeat"}

# The report runs no script, so a page around it does the measuring.
PROBE = """<!doctype html><meta charset="utf-8"><body><script>
const colour = (text) => text.match(/[\\d.]+/g).slice(0, 3).map((part) => part / 255);
const linear = (part) => part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4;
const light = (text) => colour(text).reduce((sum, part, i) => sum + linear(part) * [0.2126, 0.7152, 0.0722][i], 0);
function measure(frame) {
  const page = frame.contentDocument;
  const all = (selector) => [...page.querySelectorAll(selector)];
  const texts = (selector) => all(selector).map((node) => node.innerText.replace(/\\s+/g, ' ').trim());
  const style = (node) => frame.contentWindow.getComputedStyle(node);
  const behind = (node) => style(node).backgroundColor === 'rgba(0, 0, 0, 0)'
    ? behind(node.parentElement) : light(style(node).backgroundColor);
  const contrast = (node) => {
    const [low, high] = [light(style(node).color), behind(node)].sort();
    return (high + 0.05) / (low + 0.05);
  };
  for (const details of all('details')) details.open = true;
  document.body.textContent = JSON.stringify(EXPRESSION);
}
</script><iframe onload="if (this.contentDocument.title) measure(this)" width=WIDTH height=800 srcdoc=PAGE></iframe>"""


@pytest.fixture
def report(bridle, tmp_path):
    def make(*arguments, status=0):
        bridle("report", "-o", tmp_path / "report.html", *arguments, status=status)
        return (tmp_path / "report.html").read_text(encoding="utf-8")

    return make


@pytest.fixture
def in_browser(tmp_path):
    """Evaluates an expression over a page in headless Chromium."""
    chromium = shutil.which("chromium") or pytest.skip("needs chromium on the PATH")

    def evaluate(page, expression, width=1100, dark=False):
        probe = tmp_path / "probe.html"
        source = PROBE.replace("EXPRESSION", expression).replace("WIDTH", str(width))
        probe.write_text(source.replace("PAGE", quoteattr(page)), encoding="utf-8")
        flags = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update"
        command = [
            chromium,
            *(f"--{flag}" for flag in [*flags.split(), "disable-sync", "dump-dom"]),
            *(["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []),
            *(["--force-dark-mode"] if dark else []),
            "--host-resolver-rules=MAP * ~NOTFOUND",
            f"--user-data-dir={tmp_path / 'chromium'}",
            probe.as_uri(),
        ]
        dom = subprocess.run(command, capture_output=True, check=True, timeout=120, encoding="utf-8").stdout
        return json.loads(unescape(dom.partition("<body>")[2].rpartition("</body>")[0]))

    return evaluate


@pytest.fixture
def history(sessions):
    """One run that the governor really stopped, and two days later one that it never saw."""
    governed = Log("governed").turn().loop(3)
    for _ in range(3):
        governed.step().call("bash", {"command": "echo clean"}).result("[dsh-bridle: repeat] No.", True, DENIED)
    governed.add("step/start", {}).message("Wrap up.", "bridle", summary="dsh-bridle wrap_up: repeat")
    governed.add("assistant/message", {"usage": {"inputTokens": 1000}})
    governed.end(kind="error", error={"message": "[dsh-bridle: repeat] Stopped."}).save(sessions)
    unguarded = Log("unguarded", time=NOON + 2 * DAY).turn().bash("ls", "m.txt")
    for _ in range(30):
        unguarded.step().call("read", {"file_path": "m.txt"}).result("same")
    unguarded.save(sessions)


def test_the_page_keeps_what_happened_apart_from_what_is_estimated(history, report, in_browser):
    seen = in_browser(
        report(),
        """{
          headline: texts('h1')[0], real: texts('#enforced .figure')[0], estimated: texts('#estimated .figure')[0],
          about: texts('#enforced .quiet')[0], days: texts('#days tbody tr'),
          rules: texts('#rules :is(dt, dd:not(.bar))'),
          tools: texts('#tools :is(dt, dd:not(.bar))'), runs: texts('.run .title'),
          columns: all('.columns div').map((day) => Object.fromEntries(
            [...day.children].map((part) => [part.className, Math.round(31 * part.offsetHeight / day.offsetHeight)]))),
          first: texts('.run:nth-of-type(1) .timeline li'), second: texts('.run:nth-of-type(2) .timeline li'),
        }""",
    )
    assert seen["headline"] == "30k of 38k tokens were wasted (78.9%)"
    assert seen["real"] == "1 stop, 3 denials"
    assert seen["estimated"].startswith("1 stop, ")
    assert [day.split()[1:] for day in seen["days"]] == [["31,000", "0", "27,000"], ["7,000", "3,000", "0"]]
    assert seen["columns"][-3:] == [{"real": 3, "useful": 4}, {}, {"estimate": 27, "useful": 4}]
    assert (seen["rules"], seen["tools"]) == (["repeat", "30k"], ["read", "27k", "bash", "3k"])
    assert seen["runs"] == ["unguarded", "governed"]
    assert seen["first"][:2] == ["0 bash ls m.txt", "1 A read m.txt same"]
    assert "4 A read m.txt same would deny: repeat" in seen["first"]
    assert any(line.startswith("would stop: repeat") for line in seen["first"])
    assert seen["first"][-2].endswith("would not be made")
    assert seen["first"][-1].endswith("more calls")
    assert "denied. No log" in seen["about"]
    assert sum(line.endswith("denied: repeat") for line in seen["second"]) == 3
    assert "stopped: repeat" in seen["second"]
    assert not any("would deny" in line or "would stop" in line for line in seen["second"])


@pytest.mark.parametrize(("dark", "width"), [(False, 1100), (True, 320)], ids=["light", "dark and narrow"])
def test_the_page_fits_and_is_legible(history, sessions, report, in_browser, dark, width):
    long = Log("x" * 200, time=NOON - 80 * DAY).turn().add("session/title", {"title": "W" * 300})
    for _ in range(12):
        long.step().call("mcp__" + "w" * 200, {"text": "W" * 999}).result("W" * 999, failed=True)
    long.save(sessions)
    seen = in_browser(
        report("--set", "repeatThreshold=2"),
        """{
          overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth, light: behind(page.body),
          contrast: Math.min(...all('body *').filter((node) => node.innerText).map(contrast)),
        }""",
        width,
        dark,
    )
    assert seen["overflow"] == 0
    assert (seen["light"] < 0.1) == dark
    assert seen["contrast"] >= 4.5


def test_log_text_stays_text(sessions, report, in_browser):
    log = Log(cwd=HOSTILE).turn().add("session/title", {"title": HOSTILE + "\u202e\ud800"})
    log.header["id"] = HOSTILE
    for _ in range(12):
        log.step().call(HOSTILE, {"text": HOSTILE}).result(HOSTILE)
    log.message("", "bridle", summary=f"dsh-bridle warn: {HOSTILE}").save(sessions)
    Log("damaged").add("tool/call", {}).add(HOSTILE, {}).save(sessions)
    seen = in_browser(
        report("--set", f"denyMessage={HOSTILE}", "--set", "repeatThreshold=2", status=1),
        """{
          active: all('script, img, link, a, [src], [onclick]').length, title: texts('.run .title')[0],
          call: texts('.call div')[0], tool: all('#tools dt')[0].title, problems: texts('#problems li'),
        }""",
    )
    assert seen["active"] == 0
    assert seen["title"] == HOSTILE + r"\u202e\ud800"
    assert (seen["call"], seen["tool"]) == (" ".join([HOSTILE] * 3), HOSTILE)
    assert "the tool/call event is damaged" in seen["problems"][0]


def test_a_thousand_runs_make_a_small_page_that_loads_nothing(sessions, report):
    for number in range(1000):
        Log(f"run{number}", time=NOON + number * DAY // 8).turn().loop(10).save(sessions)
    page = report()
    assert "1,000 runs and 10,000 calls" in page
    assert "(20 of 1,000)" in page
    assert len(page) < 250_000
    assert not any(reference in page for reference in ("src=", "href=", "url(", "@import", "<script"))


def test_a_very_long_loop_shows_its_start_and_counts_the_rest(sessions, report):
    Log().turn().loop(3000).save(sessions)
    page = report()
    assert "Calls 0-2999" in page
    assert page.count('class="call') < 20


def test_an_empty_history_and_one_without_dates(sessions, report):
    assert "No runs were found" in report()
    log = Log(time=0).turn().loop(12)
    for event in log.events:
        del event["time"]
    log.save(sessions)
    assert "12k tokens, of which 9k were wasted, are in runs that have no dates" in report()


def test_the_page_goes_in_the_current_folder_unless_told(bridle, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "dsh-bridle-report.html" in bridle("report").stdout
    assert (tmp_path / "dsh-bridle-report.html").is_file()
    assert "there is no folder" in bridle("report", "-o", "missing/page.html", status=1).stderr


def test_a_mistyped_path_leaves_the_last_report_alone(report, tmp_path):
    page = report()
    assert report(tmp_path / "nowhere", status=1) == page
