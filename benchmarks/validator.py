"""How many right statements pass the validator, and how many wrong copies it doubts.

usage: python -m benchmarks.validator SET
SET holds `files/`, and `facts.jsonl` with each fact's file, statement and verbatim quote. A copy has one number or name
changed, or its polarity. Facts whose file the importers do not read, or whose quote is in no one turn, are left out.
"""

import json
import random
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

from benchmarks.large import jsonl
from onrecord.connectors.files.reader import read_file
from onrecord.distill.support import doubts_in
from onrecord.distill.terms import names
from onrecord.schema.drafts import Quote
from onrecord.schema.errors import BadInput
from onrecord.schema.records import Capture
from training.corpus import material_of
from training.spoiling import spoiled


@cache
def materials(path):
    with suppress(BadInput):
        return [material_of(record) for record in read_file(path) if isinstance(record, Capture)]
    return []


def main(folder):
    facts, chance, right, wrong = jsonl(folder / "facts.jsonl"), random.Random(0), [], []
    others = [name for fact in facts for name in names(fact["statement"])]
    for fact in facts:
        places = (
            (material, [Quote(turn=index, text=fact["quote"])])
            for material in materials(folder / "files" / fact["file"])
            for index, turn in enumerate(material.turns)
            if fact["quote"] in turn.text
        )
        material, quotes = next(places, (None, None))
        if material:
            statements = filter(None, [fact["statement"], spoiled(fact["statement"], others, chance)])
            own, *copies = doubts_in(material, [(statement, quotes) for statement in statements])
            right.append(own is None)
            wrong += [doubt is not None for doubt in copies]
    print(
        json.dumps({"right_passed": f"{sum(right)} of {len(right)}", "wrong_doubted": f"{sum(wrong)} of {len(wrong)}"})
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
