import sys
import tempfile
import time

served: set[str] = set()


def work(nonce: str, tenant: str, act: str, pause: float, target: str) -> object:
    with open("ledger/effects", "a") as ledger:
        ledger.write(nonce + "\n")
    print(nonce, file=sys.stderr)
    served.add(tenant)
    time.sleep(pause)
    if act == "fail":
        raise ValueError(target)
    if act == "litter":
        tempfile.mkdtemp()
    return {"garble": {"nonce": 5}, "flood": "x" * 100_000}.get(act, {"nonce": nonce, "served": sorted(served)})
