import json

from recipes.schemas import FOLDER, schemas


def test_the_shipped_schemas_are_those_of_the_models():
    shipped = {file: json.loads(file.read_bytes()) for file in FOLDER.glob("*.json")}
    made = {file: json.loads(text) for file, text in schemas().items()}
    assert shipped == made, "Run: python -m recipes.schemas"
