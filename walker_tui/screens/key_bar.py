"""The line of keys at the foot of a screen."""

from collections.abc import Sequence

from textual.binding import Binding
from textual.content import Content
from textual.style import Style
from textual.widget import Widget

GAP = "  "


class KeyBar(Widget):
    """Textual's footer is cut off at the right, where Help is. This one leaves out minor keys."""

    def __init__(self, minor: Sequence[str] = ()) -> None:
        """`minor` has the labels that may go when there is no room, the least needed first."""
        super().__init__()
        self._minor = minor

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, lambda _: self.refresh())

    def _hints(self) -> dict[str, Content]:
        """By label. A group's keys share one, and an action shows only its first key."""
        by_label: dict[str, dict[str, Binding]] = {}
        for active in self.screen.active_bindings.values():
            if active.enabled and (binding := active.binding).show:
                label = binding.group.description if binding.group else binding.description
                by_label.setdefault(label, {}).setdefault(binding.action, binding)
        hints = {}
        for label, bindings in by_label.items():
            keys = "/".join(map(self.app.get_key_display, bindings.values()))
            click = f"app.simulate_key({[*bindings.values()][-1].key!r})"
            hint = Content.assemble((keys, "bold $footer-key-foreground"), f" {label}")
            hints[label] = hint.stylize(Style.from_meta({"@click": click}))
        return hints

    def render(self) -> Content:
        hints = self._hints()
        for label in self._minor:
            if Content(GAP).join(hints.values()).cell_length > self.size.width:
                hints.pop(label, None)
        return Content(GAP).join(hints.values())
