from typing import Any


def score(claim: dict[str, Any]) -> dict[str, float]:
    return {"score": min(1.0, claim["amount"] / 10_000)}
