import json
from importlib.resources import files


def per_kilo(region: str) -> float:
    return json.loads(files("shipping").joinpath("rates.json").read_text())[region]
