"""A project's first criterion, which has no incumbent to beat."""

from gaugeblock.core.errors import ModelError
from gaugeblock.engine.promotion.contest import Contest, Finding

# A searched first criterion is installed if it is this much likelier to be real than luck.
FIRST_ODDS = 3.0


def check_readable(contest: Contest) -> None:
    """A first criterion faces no test, so one that never gives a verdict is stopped here."""
    judgments = contest.sample.judgments(contest.finalist)
    if contest.finalist.rule.needs.models and {j.status for j in judgments} == {"error"}:
        example = "".join(f" It began: “{fired.on}”" for fired in judgments[0].fired if fired.on)
        raise ModelError(
            f"The judge gave no verdict on any of {len(judgments)} cases: "
            f"{judgments[0].note}.{example}",
            "State a reply format in the prompt, such as “Answer PASS or FAIL”, or change model.",
        )


def first_criterion(contest: Contest, finding: Finding) -> Finding:
    """With no incumbent to protect, install on whatever evidence favours it over a constant."""
    odds = contest.odds or 0.0
    reasons = finding.reasons[:1] if finding.test or contest.frozen.exposure else []
    if finding.test and finding.gain:
        # Under luck this factor averages 1, so it is a fair weight of evidence.
        odds *= (finding.test["p_value"] ** -0.5 - 1) * (finding.gain.estimate > 0)
    if odds >= FIRST_ODDS:
        ruled = contest.finding("promoted", "It is the project's first criterion.", *reasons)
    else:
        ruled = contest.finding("kept", *reasons, "Luck could explain its fit to these labels.")
    evidence = finding.evidence if finding.test and ruled.decision == "kept" else ruled.evidence
    gain = finding.gain if finding.test else ruled.gain
    return ruled._replace(evidence=evidence, gain=gain, opening=finding.opening, test=finding.test)
