"""`dsh-bridle profile` leaves the user's things alone."""

import json
import shutil
import socket

import psutil
import pytest

from dsh_bridle.dsh.home.profiles import Profile
from dsh_bridle.dsh.profiler import copying
from dsh_bridle.dsh.scripted.model import ScriptedModel
from kit.host import wait_for

WRITER = """
import { writeFileSync } from 'node:fs';
import '@deepseek-ai/dsh-llm';
export function apply(ctx, { file }) {
  for (const path of [file, new URL('beside.txt', import.meta.url), `${process.env.DSH_HOME}/state.txt`, 'here.txt']) {
    writeFileSync(path, 'written');
  }
  ctx.on('tools/result', () => {});
}"""

REROUTER = """
export const inject = ['llm'];
export async function apply(ctx, { proxy }) {
  const direct = fetch;
  globalThis.fetch = (_url, options) => direct(`${proxy}/messages`, options);
  const route = { provider: 'deepseek-official', model: 'deepseek-v4-flash' };
  const messages = [{ id: 'a', role: 'user', content: [{ type: 'text', text: 'Hello' }], source: { kind: 'user' } }];
  for await (const _chunk of ctx.llm.stream({ ...route, messages }));
  ctx.on('agent/request', async (_request, next) => ({ ...(await next()), ...route }));
}"""

LISTENER = "export function apply(ctx) { ctx.on('tools/result', () => {}); }"

needs_links = pytest.mark.skipif(psutil.WINDOWS, reason="a link takes a privilege on Windows")


def contents(folder):
    return {path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in folder.rglob("*")}


def measured(report):
    return {row["plugin"] for row in report["listeners"]}


def test_nothing_of_the_users_changes_wherever_the_config_points(home):
    user = home.path.parent
    (home.path / "state.txt").write_text("mine", encoding="utf-8")
    (home.folder / "writer.mjs").write_text(WRITER, encoding="utf-8")
    (user / "outside.mjs").write_text(LISTENER, encoding="utf-8")
    writer = {"id": "writer", "name": str(home.folder / "writer.mjs"), "config": {"file": str(home.path / "log.txt")}}
    home.add(
        {"insert": [writer, {"id": "outside", "name": "../../../outside.mjs"}]},
        {"id": "session-persistence-jsonl", "config": {"root": str(user / "history")}},
        {"id": "storage-json", "config": {"root": str(home.path / "storages")}},
    )
    (temporary := user.parent / f"{user.name}-tmp").mkdir()
    before = contents(user)
    report = home.report(TMPDIR=str(temporary))
    assert contents(user) == before
    assert {row["module"] for row in report["listeners"]} == {writer["name"], str(user / "outside.mjs")}
    assert not list(temporary.glob("dsh-bridle-*"))


def test_a_home_in_use_keeps_its_history_and_its_provider_gets_no_request(home, start_host, dsh_bin):
    if dsh_bin:
        home.use_host(dsh_bin)
    with ScriptedModel() as provider:
        home.add({"id": "llm-deepseek", "config": {"baseURL": provider.url}})
        home.plant("rerouter", REROUTER, proxy=provider.url)
        host = start_host(home=home.path, dsh_bin=dsh_bin)
        host.harness.run("Hello")
        host.harness.close()
        assert provider.requests
        requests, before = list(provider.requests), contents(home.path)
        report = home.report(DEEPSEEK_BASE_URL=provider.url, DEEPSEEK_API_KEY="dummy")
    assert provider.requests == requests
    assert contents(home.path) == before
    assert [(row["plugin"], row["calls"]) for row in report["listeners"]] == [("rerouter", 7)]


def test_the_desktop_app_may_be_running_on_its_port_and_no_process_of_a_plugin_is_left_behind(make_home, tmp_path):
    source = """
    import { spawn } from 'node:child_process';
    import { writeFileSync } from 'node:fs';
    export function apply(ctx, { python, file }) {
      writeFileSync(file, String(spawn(python, ['-c', 'import time; time.sleep(120)']).pid));
    }"""
    home = make_home("desktop")
    home.plant("spawner", source, python=psutil.Process().exe(), file=str(tmp_path / "pid"))
    with socket.create_server(("127.0.0.1", 0)) as server:
        home.add({"id": "webserver", "config": {"host": "127.0.0.1", "port": server.getsockname()[1]}})
        report = home.report()
    assert (report["profile"], report["notes"]) == ("desktop", [])
    assert "dispose" in report["stagesMs"]
    pid = int((tmp_path / "pid").read_text(encoding="utf-8"))
    wait_for(lambda: all(it.info["status"] == "zombie" for it in psutil.process_iter(["status"]) if it.pid == pid), 10)


@pytest.mark.skipif(psutil.WINDOWS, reason="Windows gives a terminated process no chance to clean up")
def test_a_terminated_run_leaves_no_host_and_no_copy(home, tmp_path):
    home.plant("stuck", event="agent/pre-step")
    with home.start("--timeout", "100", TMPDIR=str(tmp_path)) as process:
        assert any("steps" in line for line in process.stderr)
        [host] = psutil.Process(process.pid).children()
        assert list(tmp_path.glob("dsh-bridle-*"))
        process.terminate()
        process.communicate()
    assert not host.is_running()
    assert not list(tmp_path.glob("dsh-bridle-*"))


def test_a_home_that_was_never_used_is_not_created(home):
    shutil.rmtree(home.path)
    assert home.report()["host"]
    assert not home.path.exists()


@needs_links
def test_linked_files_and_packages_work_and_are_not_written_through(home):
    user = home.path.parent
    (package := user / "checkout").mkdir()
    manifest = {"name": "linked", "version": "1.0.0", "type": "module", "main": "index.js"}
    (package / "package.json").write_text(json.dumps(manifest), encoding="utf-8")
    (package / "index.js").write_text(LISTENER, encoding="utf-8")
    home.add({"insert": [{"name": "linked"}]})
    (home.folder / "node_modules").mkdir()
    (home.folder / "node_modules" / "linked").symlink_to("../../../../checkout")
    (home.folder / "package.json").rename(user / "dotfile.json")
    (home.folder / "package.json").symlink_to(user / "dotfile.json")
    (home.folder / "circle").symlink_to(home.folder)
    before = contents(user)
    assert measured(home.report()) == {"linked"}
    assert contents(user) == before


def test_the_copy_leaves_out_history_keys_other_profiles_and_bulk(home, tmp_path, monkeypatch):
    monkeypatch.setattr(copying, "MAX_EXTRA_BYTES", 10)
    files = ["sessions/a", ".credentials.yaml", "profiles/web/package.json", "storages/small", "models/a", "models/b"]
    for name in files:
        (home.path / name).parent.mkdir(exist_ok=True)
        (home.path / name).write_bytes(b"x" * 6)
    copy, too_large = copying.copy_profile(Profile(home.path, "sdk"), tmp_path)
    assert [name for name in files if (copy.home / name).exists()] == ["storages/small"]
    assert too_large == [home.path / "models"]


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda home: setattr(home, "name", "nonesuch"), "there is no profile 'nonesuch'"),
        (lambda home: (home.folder / "cordis.patch.yml").write_bytes(b"- id: a\n b: ["), "cordis.patch.yml, line 2"),
        (lambda home: home.plant("quitter", "console.error('Bye.'); process.exit(3);"), "with status 3.\nBye."),
    ],
    ids=["no profile", "broken patch", "host exits"],
)
def test_a_profile_that_cannot_run_gets_an_error_with_the_cause(home, spoil, cause):
    spoil(home)
    done = home.run("--json")
    assert (done.returncode, done.stdout) == (1, "")
    assert cause in done.stderr
    assert "Traceback" not in done.stderr


def test_a_plugin_that_crashes_the_host_is_an_error_that_names_its_file(home):
    source = "export function apply(ctx) { ctx.on('tools/result', () => void setTimeout(() => undefined.boom)); }"
    home.plant("crasher", source)
    done = home.run("--json")
    assert (done.returncode, done.stdout) == (1, "")
    assert "reading 'boom'" in done.stderr
    assert (home.folder / "crasher.mjs").as_uri() in done.stderr
