"""Makes the page of the 0.1.5rc1 wheel usable. As shipped it does not boot, with or without dsh-bridle."""

from kit.host import Host

# The wheel gives a profile a stub for each of the host's packages, and the stubs leave out the page's scripts.
# It also cannot list the agent presets in its own snapshot, so no conversation starts.
COPY_OUT = """(stubs, packages, presets) => {
  const [fs, url] = ['node:fs', 'node:url'].map(process.getBuiltinModule);
  const copy = (from, to) => {
    if (!fs.statSync(from).isDirectory()) return fs.writeFileSync(to, fs.readFileSync(from));
    fs.mkdirSync(to, { recursive: true });
    for (const name of fs.readdirSync(from)) copy(`${from}/${name}`, `${to}/${name}`);
  };
  const manifest = (folder) => JSON.parse(fs.readFileSync(`${folder}/package.json`));
  const targets = (name) => manifest(`${stubs}/${name}`).dsh.moduleFallback.targets;
  const shipped = url.fileURLToPath(new URL('../..', targets('dsh-agent-presets')['.']));
  copy(`${shipped}dsh-agent-presets/presets`, presets);
  for (const name of fs.readdirSync(stubs)) {
    const [stub, client] = [manifest(`${stubs}/${name}`), manifest(shipped + name).dsh?.client];
    if (!client) continue;
    copy(`${stubs}/${name}`, `${packages}/${name}`);
    copy(url.fileURLToPath(targets(name)['./client']), `${packages}/${name}/${stub.exports['./client']}`);
    fs.writeFileSync(`${packages}/${name}/package.json`, JSON.stringify({ ...stub, dsh: { client } }));
  }
}"""


def mend_old_page(folder, profile, dsh_bin):
    """Returns a row that the host needs."""
    stubs, packages = (base / "node_modules" / "@deepseek-ai" for base in (profile.folder.parent, profile.folder))
    home, presets = profile.folder.parent.parent, str(folder / "presets")
    with Host(folder, home=home, dsh_bin=dsh_bin) as host:
        host.js(COPY_OUT, str(stubs), str(packages), presets)
    (home / "settings.yaml").write_bytes(b"ui-onboarding: {welcomeNoticeVersion: '2026-08-13.1'}\n")
    roots = [{"path": presets, "trust": "system"}]
    return {"id": "agent-presets", "config": {"default": "standard", "includeShippedRoot": False, "roots": roots}}
