"""Small screens that open over another."""

from collections.abc import Callable, Iterable
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical, VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.suggester import SuggestFromList
from textual.widgets import Input, Label, OptionList, Static

from walker_tui.errors import InputError
from walker_tui.plugins.base import Explanation
from walker_tui.screens.panes import table


class Prompt(ModalScreen[str | None]):
    """Asks for a value until `check` accepts it."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "dismiss", "Cancel")]

    def __init__(
        self, question: str, value: str, check: Callable[[str], object], hints: Iterable[str] = ()
    ) -> None:
        super().__init__()
        self._question, self._value, self._check = question, value, check
        self._suggester = SuggestFromList(hints, case_sensitive=False)

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as dialog:
            dialog.border_subtitle = "Enter applies, Escape cancels"
            yield Label(self._question, markup=False)
            yield Input(self._value, suggester=self._suggester)
            yield Label(id="refusal", markup=False)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        try:
            self._check(event.value.strip())
        except InputError as error:
            self.query_one("#refusal", Label).update(str(error))
        else:
            self.dismiss(event.value.strip())


class Menu(ModalScreen[str | None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "dismiss", "Cancel")]

    def __init__(self, title: str, choices: dict[str, str]) -> None:
        super().__init__()
        self._title, self._choices = title, choices

    def compose(self) -> ComposeResult:
        menu = OptionList(*table(self._choices.items()).split("\n"), classes="dialog")
        menu.border_title = self._title
        yield menu

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.dismiss(list(self._choices)[event.option_index])


class Help(ModalScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape,question_mark,q", "dismiss", "Close")]

    def __init__(self, keys: list[tuple[str, str]]) -> None:
        super().__init__()
        self._keys = keys

    def compose(self) -> ComposeResult:
        with VerticalScroll(classes="dialog") as dialog:
            dialog.border_title, dialog.border_subtitle = "Keys", "Escape closes"
            yield Static(table((key, Content(job)) for key, job in self._keys))


class Explain(ModalScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape,i,q", "dismiss", "Close")]
    HEADINGS = ("What it is", "When all is well", "What to try")

    def __init__(self, explanations: dict[str, Explanation]) -> None:
        super().__init__()
        self._explanations = explanations

    def compose(self) -> ComposeResult:
        with VerticalScroll(classes="dialog explanation") as dialog:
            dialog.border_subtitle = "↑ and ↓ scroll, Escape closes"
            for title, explanation in self._explanations.items():
                yield Label(title[0].upper() + title[1:], classes="heading", markup=False)
                for heading, text in zip(self.HEADINGS, explanation, strict=True):
                    yield Label(Content.assemble((f"{heading}. ", "bold"), text))


class Confirm(ModalScreen[bool]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("y", "dismiss(True)", "Yes"),
        Binding("n,escape,q", "dismiss(False)", "No"),
    ]

    def __init__(self, question: str) -> None:
        super().__init__()
        self._question = question

    def compose(self) -> ComposeResult:
        with VerticalScroll(classes="dialog") as dialog:
            dialog.border_subtitle = "y for yes, n for no"
            yield Label(self._question, markup=False)
