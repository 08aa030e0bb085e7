"""What a command returns."""


class Result:
    """Its fields are those of `--json`. Printed, or in a notebook, it reads as in a terminal."""

    __slots__ = ()

    def __str__(self) -> str:
        from gaugeblock import display

        return display.text(self)

    def _repr_mimebundle_(self, **wanted: object) -> dict[str, str]:
        return {"text/plain": str(self)}

    def _repr_html_(self) -> str:
        from gaugeblock import display

        return display.html(self)
