import numpy as np
import pytest
from parallel_envs import ERRANDS, facts_of

from walker_tui.config.request import Request, from_assignments, make_request
from walker_tui.config.yaml_text import to_yaml
from walker_tui.envs.actions import ActionBounds, Choices
from walker_tui.envs.agents import Agents, AgentSpaces, assign_policies
from walker_tui.envs.observations import ObservationLayout
from walker_tui.errors import InputError


def agents_named(*names, odd=()):
    usual = AgentSpaces(ObservationLayout.flat(2), ActionBounds(-np.ones(2), np.ones(2)))
    other = AgentSpaces(ObservationLayout.flat(2), Choices(3))
    return Agents(names, tuple(other if name in odd else usual for name in names))


@pytest.mark.parametrize(
    ("agents", "wishes", "policies"),
    [
        (agents_named("cat_0", "cat_10", "dog 1", "dog2"), {}, "cat cat dog dog"),
        (agents_named("0", "1"), {}, "agent agent"),
        (agents_named("../a,b_0"), {}, "___a_b"),
        (agents_named("a_0", "a_1", "a_2", odd=["a_1"]), {}, "a_0 a_1 a_0"),
        (agents_named("a_0", "a_1", "b_0"), {"a_1": "chief", "*": "rest"}, "rest chief rest"),
        (agents_named("a_0", "b_0", "[c]"), {"a": "b", "[c]": "b"}, "b b b"),
    ],
)
def test_agents_of_a_kind_share_a_policy_unless_they_are_mapped(agents, wishes, policies):
    assert assign_policies(agents, wishes, None).policies == tuple(policies.split())


@pytest.mark.parametrize(
    ("wishes", "complaint"),
    [
        ({"piker_*": "x"}, r"'piker_\*' matches none of picker_0, picker_1, aimer"),
        ({"*": "all"}, "picker_0 .* and aimer .* cannot share the policy all"),
    ],
)
def test_a_mapping_that_cannot_work_is_refused(wishes, complaint):
    with pytest.raises(InputError, match=complaint):
        assign_policies(facts_of(ERRANDS).agents, wishes, None)


def test_there_is_a_limit_on_policies():
    with pytest.raises(InputError, match="33 policies, but the limit is 32"):
        assign_policies(agents_named(*(f"{n}a" for n in range(33))), {}, None)


def test_the_mapping_keeps_its_order_through_a_file(tmp_path):
    typed = ["agents.policies={b.1: x, '*': y}", "agents.frozen=x,y"]
    config = Request(from_assignments(typed)).config()
    (tmp_path / "saved.yaml").write_text(to_yaml(config.model_dump(mode="json")))
    again = make_request(tmp_path / "saved.yaml", {}).config().agents
    assert ([*again.policies.items()], again.frozen) == ([("b.1", "x"), ("*", "y")], ("x", "y"))


def test_a_policys_name_must_be_plain():
    with pytest.raises(InputError, match=r"agents\.policies"):
        Request(from_assignments(["agents.policies={a: ../b}"]))
