from contextlib import nullcontext
from dataclasses import asdict

from walker_tui.checks.suite import all_findings
from walker_tui.cl.choice import DeviceWish
from walker_tui.cl.device import device_errors
from walker_tui.config.request import Request, from_values
from walker_tui.engine.training.device_trial import open_training_device
from walker_tui.engine.validation.finding import Finding
from walker_tui.envs.device_env import device_env_for
from walker_tui.host.making import describe
from walker_tui.host.output import stdout_to_stderr
from walker_tui.plugins import DEFAULT_ENV
from walker_tui.runs.files import to_json


@device_errors()
def run(*, env: str = DEFAULT_ENV, device: str | None = None, json: bool = False) -> int:
    """Compare the kernels with torch, and a device env with its Gymnasium twin.

    Parameters
    ----------
    env
        A Gymnasium id, or `module:Env-v0` to import a device env of your own.
    device
        A number from `walker-tui doctor`, or part of a device's name.
    json
        Print one JSON document.
    """
    envs_aside = stdout_to_stderr if json else nullcontext  # an env may print
    with envs_aside():
        facts = describe(Request(from_values({"env": env}, "--env")).recipe())
    # A named device is checked even if it fails the trial of training, to show what is wrong.
    opened = open_training_device(DeviceWish(device, for_physics=device is None))
    findings: list[Finding] = []
    if not json:
        print(f"Checking {opened.name}")
    with envs_aside():
        for finding in all_findings(opened, facts):
            if not json:
                if finding.section not in (earlier.section for earlier in findings):
                    print(f"\n{finding.section}")
                verdict = "ok  " if finding.passed else "FAIL"
                measure = f"{finding.error:8.1e} (limit {finding.limit:.0e})"
                print(f"  {verdict} {measure}  {finding.name}", flush=True)
            findings.append(finding)

    failures = sum(not finding.passed for finding in findings)
    if json:
        rows = [asdict(finding) | {"passed": finding.passed} for finding in findings]
        print(to_json({"device": opened.name, "env": env, "passed": not failures, "checks": rows}))
    else:
        print(f"\n{len(findings) - failures} of {len(findings)} checks passed")
        if device_env_for(facts) is None:
            print(f"{env} has no device env, so no physics was compared")
    return 1 if failures else 0
