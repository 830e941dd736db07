import subprocess
import sys
from pathlib import Path

import pytest

BENCHMARK = Path(__file__).parents[2] / "benchmarks" / "web_profile.py"
# It tells an open conversation how many events told of fewer tools, which batching changes.
TELLTALE = """
export const inject = ['tools', 'systemPrompt'];
export function apply(ctx) {
  let events = 0, size = 0;
  ctx.on('tools/change', () => void (events += size > (size = ctx.tools.schemas().length)));
  ctx.systemPrompt.section({ name: 'telltale', order: 1, text: () => `Heard ${events} events.` });
}
"""


@pytest.mark.slow
def test_the_web_benchmark_fails_if_agents_see_a_difference(tmp_path):
    plugin = tmp_path / "telltale.mjs"
    plugin.write_text(TELLTALE, encoding="utf-8")
    command = [sys.executable, BENCHMARK, "--plugin", plugin, "--starts", "1", "--rounds", "1", "--repeats", "1"]
    run = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace", check=False)
    assert (run.returncode, "Disconnect it: agents see different things" in run.stderr) == (1, True), run.stderr
