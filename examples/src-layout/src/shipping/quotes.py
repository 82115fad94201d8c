from dataclasses import dataclass

from .rates import per_kilo


@dataclass
class Quote:
    region: str
    price: float


def quote(kilos: float, region: str) -> Quote:
    return Quote(region, round(kilos * per_kilo(region), 2))
