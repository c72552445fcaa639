"""signjoey's word error rate on PHOENIX glosses."""

import itertools
import re

SUBSTITUTION_COST, GAP_COST = 4, 3
_DROPPED = re.compile(r"__\w+?__|\bloc-|\bcl-|-PLUSPLUS\b|(?<=[A-Z])RAUM\b")
_SPELLED = re.compile(r"(?:[A-Z]|SCH|NN)(?:\+(?:[A-Z]|SCH|NN))*")


def clean_glosses(text: str) -> list[str]:
    """Drop markers and affixes, join spelled letters with '+', and merge repeats."""
    glosses = _DROPPED.sub("", text).replace("WIE AUSSEHEN", "WIE-AUSSEHEN").split()
    joined: list[str] = []
    for spelled, run in itertools.groupby(glosses, lambda gloss: bool(_SPELLED.fullmatch(gloss))):
        members = list(run)
        joined += ["+".join(members)] if spelled else members
    return [gloss for gloss, _ in itertools.groupby(joined)]


def weighted_edits(hypothesis: list[str], reference: list[str]) -> int:
    """The edits in the cheapest alignment. Ties go to a match, a substitution, an insertion, a deletion."""
    row = [(GAP_COST * count, count) for count in range(len(hypothesis) + 1)]  # (cost, edits)
    for count, expected in enumerate(reference, 1):
        above, row = row, [(GAP_COST * count, count)]
        for column, given in enumerate(hypothesis):
            if given == expected:
                row.append(above[column])
                continue
            moves = (above[column], SUBSTITUTION_COST), (row[-1], GAP_COST), (above[column + 1], GAP_COST)
            row.append(min(((cost + add, edits + 1) for (cost, edits), add in moves), key=lambda to: to[0]))
    return row[-1][1]
