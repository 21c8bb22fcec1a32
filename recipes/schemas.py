"""Writes the JSON Schemas that ship in the package: python -m recipes.schemas"""

import json
from pathlib import Path

from consumer.records.dead_letter import DeadLetter
from telescope.accounts import AccountVerdict
from telescope.campaigns import Campaign
from telescope.profiles.spec import ProfileSpec
from telescope.profiles.thresholds import ThresholdTable
from telescope.review import Case
from telescope.verdict import Verdict

FOLDER = Path(__file__).parents[1] / "telescope" / "schemas"


def schemas() -> dict[Path, str]:
    made = {
        "verdict": Verdict.model_json_schema(mode="serialization"),
        "account-verdict": AccountVerdict.model_json_schema(mode="serialization"),
        "case": Case.model_json_schema(mode="serialization"),
        "campaign": Campaign.model_json_schema(mode="serialization"),
        "dead-letter": DeadLetter.model_json_schema(mode="serialization"),
        "profile": ProfileSpec.model_json_schema(),
        "thresholds": ThresholdTable.model_json_schema(),
    }
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return {
        FOLDER / f"{name}.json": json.dumps(dialect | schema, indent=2) + "\n"
        for name, schema in made.items()
    }


if __name__ == "__main__":
    for file, text in schemas().items():
        file.write_text(text, "utf-8")
