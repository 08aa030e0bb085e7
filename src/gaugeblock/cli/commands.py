"""What each command takes. It calls the method of `Project` that has its name."""

from collections.abc import Callable
from typing import Any, get_args

from gaugeblock.cli.options import (
    COLUMNS,
    CRITERIA,
    Argument,
    flag,
    given,
    option,
    pairs,
    repeated,
    two_numbers,
)
from gaugeblock.core.cases import Need


class Command:
    def __init__(
        self,
        summary: str,
        *arguments: Argument,
        judges: bool = True,
        says_no: Callable[[Any], object] = lambda result: False,
    ) -> None:
        """One that `judges` takes models and workers. If its result `says_no`, it exits 1."""
        self.summary, self.arguments = summary, arguments
        self.judges, self.says_no = judges, says_no


_NAMED = "A version, a candidate, a .md or .toml file, or column:NAME."
_USUAL = "By default the current one, or else the file's one recorded judge."
_MARGIN = option("--margin GAIN", "The gain that a finalist must be shown to exceed.", type=float)
_HANDPICKED = flag("--handpicked", "The labelled cases were not drawn at random.")

COMMANDS = {
    "demo": Command(
        "Evolve and promote a judge on a shipped example, with no model and no key.",
        given("NAME", "coding (the default), coevolve, checker, tasks, reward or values.", "?"),
        judges=False,
    ),
    "add": Command(
        "Import cases and seal their labels, or take back a labelled sheet.",
        given("FILE", "CSV, TSV, JSON, JSON Lines, Parquet or xlsx.", "+"),
        COLUMNS,
        option(
            "--layer floor|bridge|challenge",
            "Declare the cases an anchor layer. No version may get a floor case wrong.",
        ),
        _HANDPICKED,
        flag("--replace", "Overrule stored labels and recorded verdicts that differ."),
        option("--by NAME", "Who labelled the exported cases, where no `labeller` column says."),
        judges=False,
    ),
    "evolve": Command(
        "Search for a better criterion, and challenge with it.",
        given("FILE", "Cases to add first.", "?"),
        option(
            "--from C",
            "Where the search starts. In a project with no criterion, it becomes the first.",
            dest="from_",
        ),
        option(
            "--method NAME",
            "auto (the default), double-ratchet, tune, autocalibrate, evorubric, dr-tulu, "
            "skillcoach, values, opencomputer, frontier or gepa.",
        ),
        option("--seed N", "The same seed and data give the same criterion.", type=int),
        COLUMNS,
        repeated("--detector FILE.py[:NAME]", "Your own detectors.", dest="detectors"),
        repeated("--without CHECK", "Leave out checks, such as phrase, peers or python.dissent."),
        repeated("--use COLUMN", "Let the rule see another column, such as reference."),
        pairs("--scope", "Where the criterion applies, as in language=en,de."),
        pairs("--floor", "A rate that every version must reach: fail_recall=0.9.", dest="floors"),
        option("--miss-cost N", "What passing a bad output costs, in false alarms.", type=float),
        _MARGIN,
        option("--proposer M", "The model that writes proposals, if not the judge."),
        option("--verifier M", "The model that admits them, if not the judge."),
    ),
    "challenge": Command(
        "Test a criterion against the current one, on sealed labels. Exits 1 unless promoted.",
        given("CRITERION", _NAMED),
        flag("--revision", "It changes what is measured, and so needs approval."),
        _MARGIN,
        says_no=lambda result: result.decision != "promoted",
    ),
    "label": Command(
        "Label the cases that matter most, on a local page or in a file.",
        given("CANDIDATE", "The finalist to test; by default the last that was undecided.", "?"),
        option(
            "--for " + "|".join(get_args(Need)),
            "What the labels are for: by default gate if a challenge is undecided, or else dev.",
            dest="for_",
        ),
        option("--export FILE", "Write the next cases to a .jsonl, .csv or .xlsx file, for `add`."),
        option(
            "--labeller CODE",
            "FILE.py:NAME, or a command that reads a case as JSON and exits 0 or 1.",
        ),
        option("--count N", "The most cases to export, or to give to the labeller.", type=int),
        option("--by NAME", "Who labels."),
        option(
            "--scale LOW,HIGH",
            "The lowest and the highest grade, as in --scale 1,5 or --scale=-2,2.",
            type=two_numbers("--scale", "LOW,HIGH: 1,5"),
        ),
        option("--port N", "Of the page; by default a free one.", type=int),
        flag(
            "--no-browser", "Only print the page's address.", action="store_false", dest="browser"
        ),
    ),
    "score": Command(
        "Judge a file's outputs.",
        given("FILE", "The cases to judge. They are not added to the project."),
        option("--criterion C", f"{_NAMED} {_USUAL}"),
        option(
            "-o --output FILE",
            "Write each row's verdict, and what fired, to a .jsonl, .json, .csv or .tsv file.",
        ),
        COLUMNS,
        _HANDPICKED,
        option(
            "--precision HALF_WIDTH",
            "Say how many labels would give the corrected rate to within this.",
            type=float,
        ),
    ),
    "compare": Command(
        "Tell whether the system or the ruler moved. Exits 1 if a --fail-on holds.",
        given("OLD", "The old system's outputs or, alone, those of several systems."),
        given("NEW", "The new system's outputs.", "?"),
        CRITERIA,
        COLUMNS,
        repeated("--fail-on CONDITION", "Such as 'system<0'."),
        option("-o --output FILE", "Write every case on which the criteria disagree."),
        says_no=lambda result: result.failed,
    ),
    "audit": Command(
        "Find where a judge is wrong, biased or open to gaming.",
        given("FILE", "The cases to try it on; by default the project's.", "?"),
        option("--criterion C", _USUAL),
        COLUMNS,
        _HANDPICKED,
        option("--open-final WHY", "Read the `final` tier. The opening is recorded."),
        option("--save DIR", "A folder for challenge cases and detectors made from the findings."),
        option("--seed N", "Chooses the cases that are edited.", type=int),
    ),
    "coevolve": Command(
        "Evolve agents together with their evaluators. Run it again to resume.",
        given("CONFIG", "A TOML file that names the workspace, the roles and the evaluators."),
    ),
    "final-audit": Command(
        "Have a separate judge compare two systems' outputs, in both orders.",
        given("BASELINE", "The first system's outputs."),
        given("EVOLVED", "The second's, for the same inputs."),
        option("--auditor C", "A judge of pairs; by default a plain prompt for the model."),
        option("--why TEXT", "Recorded, with the result."),
        COLUMNS,
    ),
    "report": Command(
        "Write one HTML file that works offline.",
        given("FILE", "None for the project, one to audit, or an old and a new to compare.", "*"),
        CRITERIA,
        option("-o --output FILE", "Where to write it; by default report.html."),
        COLUMNS,
    ),
    "export": Command(
        "Write a criterion to a file that works without the project.",
        given("CRITERION", f"{_NAMED} By default the current one.", "?"),
        option("-o --output FILE", "The .toml file to write; by default criterion.toml."),
        judges=False,
    ),
    "library": Command(
        "Report on a rubric's cards: what they catch, miss and repeat.",
        given("CRITERION", "A rubric, or a panel that holds one; by default the current one.", "?"),
    ),
    "rubrics": Command(
        "Compare one judge with no rubric, its own, a given one and the evolved one.",
        given("FILE", "Labelled cases. They are not added, and sealed ones are left out."),
        option("--given COLUMN", "The column that holds each case's rubric; by default rubric."),
        option(
            "--criterion C", "Whose cards are the evolved rubric; by default the current one's."
        ),
        COLUMNS,
    ),
    "approve": Command(
        "Make a criterion current on a named person's word.",
        given("CRITERION", _NAMED),
        option("--by NAME", "Who approves it.", required=True),
        option("--why TEXT", "For a revision, the outside goal that it serves.", required=True),
        option("--gives-up TEXT", "What a revision gives up; by default the verdicts it changes."),
    ),
    "rollback": Command(
        "Make an earlier version current again.",
        given("VERSION", "Such as v1."),
        option("--by NAME", "Who rolls it back."),
        option("--why TEXT", "Recorded, with the rollback."),
    ),
    "status": Command(
        "Show the current version, the tiers, and the gate's remaining budget.", judges=False
    ),
    "log": Command("List every import, opening and decision.", judges=False),
    "show": Command(
        "Show a criterion and its record or, given two, how they differ.",
        given("CRITERION", f"{_NAMED} By default the current one.", "?"),
        given("NEWER", "Another, to compare it with.", "?"),
        flag("--toml", "Print only the criterion's file."),
        judges=False,
    ),
    "reveal": Command(
        "Show a case with its label. A sealed one becomes a regression case for good.",
        given("ID", "The case's id, or its row's number."),
        option("--why TEXT", "Recorded, with the opening.", required=True),
        option("--by NAME", "Who looks."),
        option("--file NAME", "The file that it came from, if several have that id."),
        judges=False,
    ),
    "verify": Command(
        "Check that the project has not been edited or damaged. Exits 1 if it has.",
        judges=False,
        says_no=lambda result: not result.ok,
    ),
}
