"""The local page on which people label and approve."""

from gaugeblock.engine.labelling.desk import Desk


def serve(desk: Desk, by: str, port: int, browser: bool) -> None:
    """Until the user is done."""
    raise NotImplementedError
