"""Turns a result into what JSON has, or says why it cannot. entry.py runs it when first needed."""

DIGITS = os.urandom(12).hex()  # Marks text that goes out as a number.
INFINITY = float("inf")


class UnfitResult(Exception):
    """Its place is filled in on the way out, so that a result that fits pays nothing for it."""

    place = ""

    def __str__(self) -> str:
        return "result%s %s" % (self.place, self.args[0])


def encoded(result: object) -> str:
    try:
        return json.dumps({"result": plain(result)}).replace('"' + DIGITS, "").replace(DIGITS + '"', "")
    except RecursionError:
        raise UnfitResult("holds itself, or is nested too deeply") from None


def plain(value: object, step: object = None) -> object:
    if value is None or isinstance(value, (str, int)) or isinstance(value, float) and abs(value) < INFINITY:
        return value
    try:
        if isinstance(value, dict):
            return {name: plain(item, name) for name, item in named(type(value).items(value)).items()}
        if isinstance(value, (list, tuple)):
            return [plain(item, index) for index, item in enumerate(value)]
        return plain(simpler(value))
    except UnfitResult as unfit:
        if step is not None:
            unfit.place = ("." + step if str(step).isidentifier() else "[%s]" % json.dumps(step)) + unfit.place
        raise


def named(pairs: object, remedy: str = "make the keys distinct strings") -> dict:
    items = {}
    for key, item in pairs:
        name = key if type(key) is str else name_of(key, remedy)
        if name in items:
            raise UnfitResult("has the key %s twice, and would lose one: %s" % (json.dumps(name), remedy))
        items[name] = item
    return items


def name_of(key: object, remedy: str) -> str:
    try:
        name = plain(key)
    except UnfitResult:
        name = []
    if isinstance(name, (list, dict)):
        raise UnfitResult("has the key %r, which is not text or a number: %s" % (key, remedy))
    return str.replace(name, DIGITS, "") if isinstance(name, str) else json.dumps(name)


def simpler(value: object) -> object:
    """Takes one step towards JSON."""
    kinds = {kind.__name__ for kind in type(value).__mro__}
    if hasattr(value, "__dataclass_fields__"):
        return {field.name: getattr(value, field.name) for field in sys.modules["dataclasses"].fields(value)}
    if "float" in kinds or "Decimal" in kinds and not value.is_finite():
        raise UnfitResult("is %s, which has no form in JSON: return None for a missing number" % json.dumps(float(value)))
    if "Decimal" in kinds:
        return DIGITS + str(value) + DIGITS
    if "Enum" in kinds:
        return value.value
    if kinds & {"PurePath", "UUID"}:
        return str(value)
    if kinds & {"bytes", "bytearray"}:
        return __import__("base64").b64encode(value).decode()
    if kinds & {"set", "frozenset"}:  # Their own order differs from run to run.
        return sorted(value, key=None if {type(item) for item in value} <= {int, float} else str)
    if kinds & {"NAType", "NaTType"}:
        return None
    if "NDFrame" in kinds:
        return rows_of(value) if "DataFrame" in kinds else items_of(value)
    if kinds & {"Index", "ExtensionArray"} and hasattr(value, "isna") and "MultiIndex" not in kinds:
        return cells_of(value)
    if kinds & {"ndarray", "generic"}:
        return from_numpy(value)
    for method in "model_dump", "isoformat", "tolist":
        if hasattr(value, method):
            return getattr(value, method)()
    if hasattr(value, "keys"):
        return named((key, value[key]) for key in value.keys())
    if hasattr(value, "__iter__") and not hasattr(value, "columns"):  # A table would lose its columns' names.
        return list(value)
    raise UnfitResult("is a %s, which has no form in JSON: make it text, a number, a list or a dict" % type(value).__name__)


def from_numpy(value: object) -> object:
    kind, names = value.dtype.kind, value.dtype.names
    if kind == "m" or value.dtype.char in "gG":
        raise UnfitResult("is of the type %s, which has no form in JSON: convert it with astype()" % value.dtype)
    if value.ndim and (names or kind == "M"):
        return list(value)
    if names:
        return {name: value[name] for name in names}
    if kind == "M":
        return None if value != value else str(value)
    return value.tolist()


def cells_of(column: object) -> list:
    return [None if missing else cell for cell, missing in zip(column.tolist(), column.isna().tolist())]


def rows_of(frame: object) -> list:
    index = frame.index
    if frame.columns.nlevels > 1:
        raise UnfitResult('is a DataFrame with several levels of columns: join them, as in frame.columns = ["_".join(map(str, c)) for c in frame.columns]')
    labels = []
    if None not in index.names:  # A named index, as groupby leaves one, is data too.
        labels = [(name, index.get_level_values(level)) for level, name in enumerate(index.names)]
    elif index.tolist() != list(range(len(index))):
        raise UnfitResult("is a DataFrame whose index has no name: call reset_index() to keep its labels, or reset_index(drop=True) to drop them")
    columns = named(labels + list(frame.items()), "rename a column, or call reset_index(drop=True) if it repeats the index")
    return [dict(zip(columns, row)) for row in zip(*map(cells_of, columns.values()))]


def items_of(series: object) -> object:
    index, remedy = series.index, 'call reset_index(name="value") for a list of records'
    if index.nlevels > 1:
        raise UnfitResult("is a Series with several levels of labels: " + remedy)
    if index.name is not None or index.dtype.kind not in "iu":
        return named(zip(index, cells_of(series)), remedy)
    if type(index).__name__ != "RangeIndex" and len(index) or index.tolist() != list(range(len(index))):
        raise UnfitResult('is a Series whose labels may be data or only row numbers: call rename_axis("key") to keep them, or reset_index(drop=True) for a list')
    return cells_of(series)
