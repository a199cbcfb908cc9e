from dataclasses import asdict
from itertools import chain

from walker_tui.cl.choice import open_device
from walker_tui.cl.device import device_errors
from walker_tui.config.request import checked
from walker_tui.config.schema import WALKER
from walker_tui.config.yaml_text import Setting
from walker_tui.envs.gymnasium_envs import describe
from walker_tui.runs.files import to_json
from walker_tui.study.finding import Finding
from walker_tui.study.learner_check import check_learner, shapes_for
from walker_tui.study.physics_check import check_physics


@device_errors()
def run(*, env: str = WALKER, device: str | None = None, json: bool = False) -> int:
    """Compare the kernels with torch, and our physics with Box2D.

    Parameters
    ----------
    env
        A Gymnasium id. Only BipedalWalker-v3 has physics of ours to compare.
    device
        A number from `walker-tui doctor`, or part of a device's name.
    json
        Print one JSON document.
    """
    facts = describe(checked({"env": Setting(env, "--env")}).env)
    opened = open_device(device)
    learner = (check_learner(opened, shape) for shape in shapes_for(facts, env == WALKER))
    findings: list[Finding] = []
    if not json:
        print(f"Checking {opened.name}")
    for finding in chain(learner, check_physics(opened) if env == WALKER else ()):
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
    return 1 if failures else 0
