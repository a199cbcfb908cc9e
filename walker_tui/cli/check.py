from dataclasses import asdict
from itertools import chain

from walker_tui.cl.choice import open_device
from walker_tui.cl.device import device_errors
from walker_tui.config.request import Request, from_values
from walker_tui.device_envs.base import device_env_for
from walker_tui.envs.making import describe
from walker_tui.model.games import GAMES
from walker_tui.model.recipe import HARDCORE, WALKER
from walker_tui.runs.files import to_json
from walker_tui.study.finding import Finding
from walker_tui.study.game_check import check_game
from walker_tui.study.learner_check import check_learner, shapes_for
from walker_tui.study.obstacle_check import check_hardcore
from walker_tui.study.twin_check import check_twin
from walker_tui.study.walker_check import check_walker

OWN_CHECKS = {WALKER: check_walker, HARDCORE: check_hardcore} | dict.fromkeys(GAMES, check_game)


@device_errors()
def run(*, env: str = WALKER, device: str | None = None, json: bool = False) -> int:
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
    facts = describe(Request(from_values({"env": env}, "--env")).recipe())
    opened, kind = open_device(device), device_env_for(facts)
    learner = (check_learner(opened, shape) for shape in shapes_for(facts))
    check_physics = OWN_CHECKS.get(facts.recipe.name, check_twin)
    findings: list[Finding] = []
    if not json:
        print(f"Checking {opened.name}")
    for finding in chain(learner, check_physics(opened, kind) if kind else ()):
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
        if kind is None:
            print(f"{env} has no device env, so no physics was compared")
    return 1 if failures else 0
