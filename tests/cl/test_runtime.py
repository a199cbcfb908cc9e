"""The OpenCL runtimes that the other tests run on."""

import os

from walker_tui.cl.runtime import list_devices


def test_the_wanted_runtimes_are_present():
    platforms = " ".join(device.platform for device in list_devices())
    assert platforms
    assert [n for n in os.environ.get("TEST_PLATFORMS", "").split(",") if n not in platforms] == []
