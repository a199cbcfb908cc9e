"""The keys that push the body in an env pane, on any screen that has one."""

from textual.binding import Binding

SHOVE = Binding.Group("Shove")
SHOVE_BINDINGS = [
    Binding("a", "shove(-1)", "Shove", tooltip="Shove it to the left (not scored)", group=SHOVE),
    Binding("d", "shove(1)", "Shove", tooltip="Shove it to the right (not scored)", group=SHOVE),
]
