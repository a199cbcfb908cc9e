from contextlib import nullcontext
from dataclasses import asdict

from walker_tui.checks.compiled import compiled_lines, refusal_lines
from walker_tui.checks.suite import all_findings
from walker_tui.cl.choice import DeviceWish
from walker_tui.cl.device import device_errors, kernel_source
from walker_tui.cli.options import Assignments, NewEnv
from walker_tui.compiler.compiling import compile_env
from walker_tui.compiler.device_env import CompiledEnv
from walker_tui.compiler.refusal import Unsupported
from walker_tui.config.request import Request, from_assignments, from_values
from walker_tui.engine.training.device_trial import open_training_device
from walker_tui.engine.validation.finding import Finding
from walker_tui.envs.device_env import device_env_for, written_for
from walker_tui.envs.facts import EnvFacts
from walker_tui.errors import InputError
from walker_tui.host.making import describe
from walker_tui.host.output import stdout_to_stderr
from walker_tui.runs.files import to_json
from walker_tui.structs import Struct, Text


@device_errors()
def run(
    *,
    env: NewEnv = None,
    assignments: Assignments = (),
    kernel: bool = False,
    device: str | None = None,
    json: bool = False,
) -> int:
    """Compare the kernels with torch, and the env's kernel with the Gymnasium env.

    Parameters
    ----------
    env
        A Gymnasium id, a .py file, or `module:Env-v0`. By default the walker.
    kernel
        Print the env's kernel, and check nothing.
    device
        A number from `walker-tui doctor`, or part of a device's name.
    json
        Print one JSON document.
    """
    envs_aside = stdout_to_stderr if json or kernel else nullcontext  # an env may print
    settings = from_assignments(assignments) | from_values({"env": env} if env else {}, "--env")
    with envs_aside():
        facts = describe(Request(settings).recipe())
        compiled, refusal = _compiled(facts)
    env = env or facts.recipe.id
    if kernel:
        print(_kernel_text(facts, compiled, refusal))
        return 0
    lines = compiled_lines(compiled) if compiled else refusal and refusal_lines(env, refusal)
    if (written := written_for(facts)) and written.refusal:
        lines = iter([f"{env} trains on the host, because {written.refusal}"])
    if lines and not json:
        print(*lines, "", sep="\n", flush=True)

    # A named device is checked even if it fails the trial of training, to show what is wrong.
    opened = open_training_device(DeviceWish(device, for_physics=device is None))
    findings: list[Finding] = []
    if not json:
        print(f"Checking {opened.name}")
    with envs_aside():
        for finding in all_findings(opened, facts, compiled):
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
        result = {"device": opened.name, "env": env, "passed": not failures, "checks": rows}
        print(to_json(result | {"compiled": bool(compiled), "refusal": refusal and str(refusal)}))
    else:
        print(f"\n{len(findings) - failures} of {len(findings)} checks passed")
        if not (compiled or device_env_for(facts)):
            print(f"{env} has no device env, so no physics was compared")
    return 1 if failures else 0


def _compiled(facts: EnvFacts) -> tuple[CompiledEnv | None, Unsupported | None]:
    """Neither, if the env has a kernel that was written for it."""
    try:
        return None if facts.agents or device_env_for(facts) else compile_env(facts), None
    except Unsupported as refusal:
        return None, refusal


def _kernel_text(facts: EnvFacts, compiled: CompiledEnv | None, refusal: Unsupported | None) -> str:
    if not (kind := compiled or device_env_for(facts)):
        reason = f"the compiler cannot take {refusal or 'many agents'}"
        raise InputError(f"{facts.recipe.id} has no kernel, because {reason}")
    sources = (each for each in kind.kernel_files if not isinstance(each, Struct))
    return "\n".join(
        each.text if isinstance(each, Text) else kernel_source(each) for each in sources
    )
