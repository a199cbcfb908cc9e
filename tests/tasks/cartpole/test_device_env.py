"""CartPole on the device."""

import re

from helpers import ROOT, failures, on_device

from walker_tui.engine.validation.twin import check_twin


def test_cartpole_agrees_with_its_twin(any_device):
    assert failures(check_twin(any_device, on_device("CartPole-v1"))) == []


def test_the_docs_show_cartpoles_own_class():
    source = (ROOT / "walker_tui/tasks/cartpole/device_env.py").read_text()
    source = re.sub(" +twin_source = .*\n", "", source)  # a user's own env has no need of it
    assert source[source.index("class CartPole") :] in (ROOT / "docs/envs.md").read_text()
