"""Prints docs/features.md, from the names that the C++ core gives.

usage: python -m recipes.features > docs/features.md
"""

from qagn import _core

INTRODUCTION = """# Structure features

The builder describes each support, mention and name by where it stands in relation to the subject's
[home](glossary.md#the-graph). A feature is a number from 0 to 1, stored as a byte from 0 to 255. A yes or no is 255 or
0. A count, such as "how many", rises from 0 towards 1 and never gets there. A model scales the bytes as it likes.

`qagn._core.FEATURES` has these tables, and `python -m recipes.features` prints this page.
"""
SUBJECTS = {
    "support_features": "support",
    "node_features": "mention",
    "name_features": "name, from its spelling alone",
    "name_evidence": "name, from its mentions",
}


def page() -> str:
    sections = [INTRODUCTION]
    for column, features in _core.FEATURES.items():
        rows = "".join(
            f"| {place} | `{name}` | {meaning} |\n" for place, (name, meaning) in enumerate(features.items())
        )
        sections.append(
            f"## `{column}`\n\nFor each {SUBJECTS[column]}.\n\n| Place | Name | Meaning |\n|--:|---|---|\n{rows}"
        )
    return "\n".join(sections)


if __name__ == "__main__":
    print(page(), end="")
