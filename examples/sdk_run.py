"""Governs a run of the DSH Python SDK. Set DSH_HOME and DEEPSEEK_API_KEY, and give the task as the argument."""

import sys

from deepseek_harness import DeepSeekHarness

from dsh_bridle import Config, govern, why_stopped

if len(sys.argv) != 2:
    sys.exit(__doc__)

config = Config(max_cost_per_turn=0.5, deny_tools=("mcp__*__browser_*",))
with DeepSeekHarness(patches=govern(config)) as harness:
    result = harness.run(sys.argv[1])

print(result.final_response)
if stop := why_stopped(result):
    print(f"Stopped by the rule {stop.rule}: {stop.message}")
