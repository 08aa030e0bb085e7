import pytest

from gaugeblock.core.verdicts import parse_verdict

SPELLINGS = {
    "pass": [True, "PASS", " Yes. ", "**correct**", "WAHR", "✔️", "はい", "ＯＫ", "Sí"],
    "fail": [False, "Failed", "not ok", "FALSCH", "❌", "нет", "incorrect"],
    "a": ["A", "model_a", "Output A", "[[A]]", "A>B"],
    "b": ["b", "Response-B", "(b)"],
    "tie": ["tie (bothbad)", "Draw", "A=B"],
    None: [None, "", "  ", float("nan"), "NaN", "N/A", "#N/A", "null", "-", "—"],
    1.0: [1, "1", "1.0", "１"],
    -4.5: [-4.5, "-4,5", "−4.5", "-45e-1"],
    0.125: ["0,125", ".125"],
}


@pytest.mark.parametrize(
    ("cell", "verdict"), [(cell, key) for key, cells in SPELLINGS.items() for cell in cells]
)
def test_spelling(cell, verdict):
    parsed = parse_verdict(cell)
    assert (parsed, type(parsed)) == (verdict, type(verdict))


@pytest.mark.parametrize("cell", ["maybe", "x", "***", "1,234", "1e999", "inf", 10**400, [1]])
def test_anything_else_is_refused(cell):
    with pytest.raises(ValueError, match="is not a"):
        parse_verdict(cell)
