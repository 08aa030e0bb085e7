"""What a command returns."""

from typing import Any


class Result:
    """Its fields are those of `--json`. Printed, or in a notebook, it reads as in a terminal."""

    __slots__ = ()

    def __str__(self) -> str:
        from gaugeblock import display

        return display.text(self)

    def _repr_pretty_(self, printer: Any, is_cycle: bool) -> None:
        printer.text(str(self))

    def _repr_html_(self) -> str:
        from gaugeblock import display

        return display.html(self)
