"""Makes arguments into what a function's hints ask for. entry.py runs it when first needed."""

known_hints = {}
as_written = {}  # By id, each float of the request and its digits, for a Decimal.


def read_float(text: str) -> float:
    number = float(text)
    as_written[id(number)] = number, text
    return number


def decimal_of(value: object) -> object:
    return __import__("decimal").Decimal(as_written[id(value)][1] if type(value) is float else str(value))


def hinted_arguments(function: object, line: bytes) -> tuple:
    as_written.clear()
    request = json.loads(line, parse_float=read_float)
    args, keywords = request.get("args", ()), request.get("keywords", {})
    code = getattr(function, "__wrapped__", function)
    code, hints = getattr(code, "__code__", None), resolved_hints(function)
    names = code.co_varnames[hasattr(function, "__self__") : code.co_argcount] if code else ()
    args = [as_hinted(value, hints.get(name)) for name, value in zip(names, args)] + list(args[len(names) :])
    return args, {name: as_hinted(value, hints.get(name)) for name, value in keywords.items()}


def resolved_hints(thing: object) -> dict:
    if thing not in known_hints:
        try:
            known_hints[thing] = __import__("typing").get_type_hints(thing)
        except Exception:  # A hint may name what is imported only for type checkers.
            known_hints[thing] = getattr(thing, "__annotations__", {})
    return known_hints[thing]


def as_hinted(value: object, hint: object) -> object:
    if value is None or hint in PLAIN_HINTS:
        return value
    if hasattr(hint, "__supertype__") or type(hint).__name__ == "TypeAliasType":
        return as_hinted(value, getattr(hint, "__supertype__", None) or hint.__value__)
    kind, parts = getattr(hint, "__origin__", hint), getattr(hint, "__args__", ())
    if parts and (type(hint).__name__ == "UnionType" or "Union" in str(kind)):
        return as_one_of(value, [part for part in parts if part is not type(None)])
    if not isinstance(kind, type):
        return value
    if hasattr(kind, "model_validate"):
        return kind.model_validate(with_decimals(value, kind))
    if isinstance(value, dict) and (hasattr(kind, "__dataclass_fields__") or hasattr(kind, "__total__")):
        hints = resolved_hints(kind)
        return kind(**{name: as_hinted(inner, hints.get(name)) for name, inner in value.items()})
    if isinstance(value, dict):
        return as_mapping(value, *parts) if len(parts) == 2 else value
    if isinstance(value, list):
        return as_collection(value, kind, parts)
    return as_scalar(value, kind)


def with_decimals(value: object, hint: object) -> object:
    """A pydantic model converts all else itself, but would get a number already rounded."""
    hints = [hint]
    for each in hints:
        hints += getattr(each, "__args__", ())
    if isinstance(value, list):
        return [with_decimals(item, hint) for item in value]
    if isinstance(value, dict):
        fields = {field.alias or name: field.annotation for each in hints for name, field in getattr(each, "model_fields", {}).items()}
        return {name: with_decimals(item, fields.get(name, hint)) for name, item in value.items()}
    wanted = type(value) is float and float not in hints and any(getattr(each, "__name__", "") == "Decimal" for each in hints)
    return decimal_of(value) if wanted else value


def as_mapping(values: dict, key_hint: object, hint: object) -> dict:
    mapping = {as_key(name, key_hint): as_hinted(value, hint) for name, value in values.items()}
    if len(mapping) < len(values):
        raise ValueError("two keys of the input are the same %s" % getattr(key_hint, "__name__", key_hint))
    return mapping


def as_key(name: str, hint: object) -> object:
    """JSON has only text for keys."""
    hint = getattr(hint, "__supertype__", hint)
    if hint in (int, float):
        return hint(name)
    choices = (True, False) if hint is bool else getattr(hint, "__members__", {}).values() or getattr(hint, "__args__", ())
    for choice in choices:
        written = getattr(choice, "value", choice)
        if type(written) in (int, float, bool) and json.dumps(written) == name:
            return choice
    return as_hinted(name, hint)


def as_one_of(value: object, options: list) -> object:
    if type(value) in options:
        return value
    for option in options[:-1]:
        try:
            return as_hinted(value, option)
        except (TypeError, ValueError, ArithmeticError):
            pass
    return as_hinted(value, options[-1])


def as_collection(values: list, kind: type, parts: tuple) -> object:
    if hasattr(kind, "_fields"):
        return kind(*(as_hinted(value, resolved_hints(kind).get(name)) for name, value in zip(kind._fields, values)))
    if kind is tuple and len(parts) == len(values) and ... not in parts:
        return tuple(map(as_hinted, values, parts))
    values = [as_hinted(value, parts[0]) for value in values] if parts else values
    return kind(values) if kind in (tuple, set, frozenset) else values


def as_scalar(value: object, kind: type) -> object:
    bases = {base.__name__ for base in kind.__mro__}
    if "Enum" in bases:
        return kind(value)
    if "Decimal" in bases:
        return kind(decimal_of(value))
    if not isinstance(value, str):
        return value
    if bases & {"PurePath", "UUID"}:
        return kind(value)
    if bases & {"date", "time"}:
        return kind.fromisoformat(value.replace("Z", "+00:00"))
    return __import__("base64").b64decode(value) if kind is bytes else value
