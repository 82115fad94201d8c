"""Turns type hints into ael's shapes. The three draft files run as one script."""

import collections.abc
import dataclasses
import enum
import inspect
import json
import re
import typing

ANY = {"kind": "any"}
TEXT = {"kind": "text"}
SCALARS = {
    "bool": "bool", "int": "int", "float": "number", "Decimal": "number", "NoneType": "null", "bytes": "bytes",
    "str": "text", "PurePath": "text",
}  # fmt: skip
DATE = "[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])"
TIME = "([01][0-9]|2[0-3])(:[0-5][0-9]){1,2}([.][0-9]+)?(Z|[+-][0-9]{2}:[0-9]{2})?"
PATTERNS = {"date": DATE, "time": TIME, "datetime": "%s([T ]%s)?" % (DATE, TIME), "UUID": "[0-9a-fA-F]{8}(-?[0-9a-fA-F]{4}){3}-?[0-9a-fA-F]{12}"}
KEY_PATTERNS = {"int": "(0|-?[1-9][0-9]*)", "number": "-?[0-9]+([.][0-9]+)?([eE][+-]?[0-9]+)?", "bool": "(true|false)"}
ABSENT = inspect.Parameter.empty


def shape_of(hint: object, within: tuple = ()) -> dict:
    """`within` holds the classes on the way here, so that a recursive one ends."""
    origin, parts = typing.get_origin(hint), typing.get_args(hint)
    if hint is None:
        return {"kind": "null"}
    if origin is typing.Literal:
        return choice_of(parts)
    if origin is typing.Union or getattr(origin, "__name__", "") == "UnionType":
        return {"kind": "union", "options": [shape_of(part, within) for part in parts]}
    if re.search(r"Required|ReadOnly|Final", str(origin)):
        return shape_of(parts[0], within)
    for alias in "__supertype__", "__value__":
        if hasattr(hint, alias) and hint not in within:
            return shape_of(getattr(hint, alias), within + (hint,))
    kind = origin or hint
    if not isinstance(kind, type) or kind is ABSENT:
        return ANY
    if issubclass(kind, enum.Enum):
        return choice_of([member.value for member in kind])
    for base in kind.__mro__:
        if base.__name__ in PATTERNS:
            return text_like(PATTERNS[base.__name__])
        if base.__name__ in SCALARS:
            return {"kind": SCALARS[base.__name__]}
    return compound_of(kind, parts, within)


def compound_of(kind: type, parts: tuple, within: tuple) -> dict:
    if hasattr(kind, "__total__") or dataclasses.is_dataclass(kind) or hasattr(kind, "model_fields"):
        if kind in within:
            return {"kind": "record", "rest": ANY}
        return {"kind": "record", "fields": fields_of(kind, within + (kind,))}
    if issubclass(kind, collections.abc.Mapping):
        return mapping_of(*(shape_of(part, within) for part in parts)) if len(parts) == 2 else mapping_of(TEXT, ANY)
    if issubclass(kind, tuple) and kind not in within:
        parts, within = parts or tuple(hints_of(kind).values()), within + (kind,) * (kind is not tuple)
        if parts and parts[-1] is not ...:
            return {"kind": "list", "prefix": [shape_of(part, within) for part in parts], "items": ANY, "maxLength": len(parts)}
    if kind.__module__ in ("builtins", "collections", "collections.abc") and issubclass(kind, collections.abc.Iterable):
        return {"kind": "list", "items": shape_of(parts[0], within) if parts else ANY}
    return ANY


def text_like(pattern: str) -> dict:
    return {"kind": "text", "patterns": [{"text": "^%s$" % pattern}]}


def mapping_of(key: dict, value: dict) -> dict:
    if key["kind"] in KEY_PATTERNS:
        key = text_like(KEY_PATTERNS[key["kind"]])
    if "patterns" in key:
        return {"kind": "record", "patternFields": [{"key": key, "shape": value}]}
    return {"kind": "record", "rest": value}


def choice_of(values: typing.Iterable) -> dict:
    values = [value.value if isinstance(value, enum.Enum) else value for value in values]
    if not values or not all(is_plain(value) for value in values):
        return ANY
    options = [dict(shape_of(type(value)), enum=[value]) for value in values]
    return {"kind": "union", "options": options}


def is_plain(value: object) -> bool:
    return value is None or type(value) in (bool, int, str) or type(value) is float and abs(value) < float("inf")


def hints_of(thing: object) -> dict:
    """A hint that names what is imported only for type checkers costs just that hint."""
    try:
        return typing.get_type_hints(thing)
    except Exception:
        hints = {}
        for owner in reversed(getattr(thing, "__mro__", [thing])):
            scope = vars(sys.modules[owner.__module__])
            for name, hint in getattr(owner, "__annotations__", {}).items():
                try:
                    hints[name] = eval(getattr(hint, "__forward_arg__", hint), scope) if is_deferred(hint) else hint
                except Exception:
                    hints[name] = ABSENT
        return hints


def is_deferred(hint: object) -> bool:
    return isinstance(hint, (str, typing.ForwardRef))


def fields_of(kind: type, within: tuple) -> list:
    hints = hints_of(kind)
    if dataclasses.is_dataclass(kind):
        defaults = {field.name: default_of(field) for field in dataclasses.fields(kind)}
    elif hasattr(kind, "model_fields"):
        defaults = {name: ABSENT if field.is_required() else field.default for name, field in kind.model_fields.items()}
    else:
        defaults = {name: ABSENT if is_required_key(kind, name) else None for name in hints}
    return [field_of(name, shape_of(hints.get(name, ABSENT), within), default) for name, default in defaults.items()]


def default_of(field: dataclasses.Field) -> object:
    if field.default_factory is not dataclasses.MISSING or not field.init:
        return None
    return ABSENT if field.default is dataclasses.MISSING else field.default


def is_required_key(kind: type, name: str) -> bool:
    # Where hints are kept as text, Python itself overlooks these two marks.
    written = str(kind.__annotations__[name])
    if re.search(r"\b(Not)?Required\[", written):
        return "NotRequired[" not in written
    return name in getattr(kind, "__required_keys__", kind.__annotations__ if kind.__total__ else ())


def field_of(name: str, shape: dict, default: object = ABSENT, description: str = "") -> dict:
    field = {"name": name, "shape": dict(shape, description=description)}
    default = default.value if isinstance(default, enum.Enum) else default
    if is_written(default):
        field["default"] = default
    elif default is not ABSENT:
        field["optional"] = True
    return field


def is_written(default: object) -> bool:
    """A default that the program works out, such as today's date, is left to the program."""
    if default is None or not is_plain(default):
        return False
    return type(default) is bool or any(type(constant) is type(default) and constant == default for constant in CONSTANTS)
