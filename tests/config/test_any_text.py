"""Whatever a user writes gives a config or a clean error."""

import pytest
from helpers import REPEATABLE
from hypothesis import given, settings
from hypothesis import strategies as st

from walker_tui.config.keys import all_keys
from walker_tui.config.request import checked, from_assignments
from walker_tui.config.schema import Config
from walker_tui.config.yaml_text import parse_settings
from walker_tui.errors import InputError

awkward = (
    "~ [] {} [[1]] [null] {a:1} .inf nan snan -0 1e999 1e-999999999 9e99M k 0x1 *a &a !!set ? | ,"
)


values = st.one_of(
    st.sampled_from(awkward.split()),
    st.floats().map(str),
    st.integers().map(str),
    st.text(max_size=8),
)


keys = st.sampled_from([*all_keys(), "reward", "  scale", "<<", "? [a]", "", "---"])


lines = st.lists(st.tuples(keys, values).map(": ".join), max_size=3).map("\n".join)


@settings(REPEATABLE, max_examples=1500)
@given(st.one_of(lines.map(str.encode), st.binary(max_size=40)))
@pytest.mark.slow
def test_any_config_text_gives_a_config_or_a_clean_error(text):
    try:
        config = checked(parse_settings(text, "my.yaml"))
    except InputError as error:
        assert str(error).startswith("my.yaml")
    else:
        assert type(config).model_validate(config.model_dump(mode="json")) == config


@settings(REPEATABLE, max_examples=1000)
@given(keys, values)
def test_any_assignment_gives_a_config_or_a_clean_error(key, value):
    try:
        assert isinstance(checked(from_assignments([f"{key}={value}"])), Config)
    except InputError as error:
        assert str(error).startswith("--set")
