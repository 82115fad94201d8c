"""Calls the functions of one .ael file. Run as a script, it only compiles them."""

import json
import os
import sys

HERE = os.path.dirname(os.path.abspath(__file__))
SOURCE = os.path.join(HERE, "ael_functions.py")


class Record(dict):
    """A dict whose fields are attributes too, even one named like a method, such as items."""

    def __getattribute__(self, name: str) -> object:
        return self[name] if name in self else dict.__getattribute__(self, name)

    __setattr__ = dict.__setitem__


def read(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read()


def received(value: object, kind: dict, records: dict) -> object:
    if value is None:
        return None
    if kind["kind"] == "float":
        return float(value)
    if kind["kind"] == "bytes":
        return __import__("base64").b64decode(value)
    if kind["kind"] == "list":
        return [received(item, kind["elem"], records) for item in value]
    if kind["kind"] == "map":
        return {key: received(item, kind["elem"], records) for key, item in value.items()}
    if kind["kind"] == "record":
        fields = {f["name"]: received(value.get(f["name"]), f["type"], records) for f in records[kind["name"]]}
        return Record({**value, **fields})
    return value


def plain(value: object) -> object:
    """Leaves no Record for json, which would take a field named items for the method."""
    if isinstance(value, dict):
        return {key: plain(item) for key, item in dict.items(value)}
    if isinstance(value, (list, tuple)):
        return [plain(item) for item in value]
    return value


def failure(error: BaseException) -> dict:
    import traceback

    frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename != os.path.abspath(__file__)]
    trace = "".join("at %s (%s:%d)\n" % (f.name, f.filename, f.lineno) for f in reversed(frames[-50:]))
    return {"type": type(error).__name__, "message": str(error), "trace": trace}


def call(request: dict) -> dict:
    unit = json.loads(read(os.path.join(HERE, "unit.json")))
    records = {record["name"]: record["fields"] for record in unit["records"]}
    params = next(f["params"] for f in unit["functions"] if f["name"] == request["function"])
    args = [received(request["args"].get(p["name"]), p["type"], records) for p in params]
    module = sys.modules["ael_functions"] = type(sys)("ael_functions")
    vars(module).update({name: Record for name in records})
    try:
        exec(compile(read(SOURCE), SOURCE, "exec"), vars(module))
        return {"result": plain(getattr(module, request["function"])(*args))}
    except (Exception, SystemExit) as error:
        return {"error": failure(error)}


if __name__ == "__main__":
    try:
        compile(read(SOURCE), SOURCE, "exec")
    except SyntaxError as error:
        sys.exit("%s:%d: %s: %s" % (SOURCE, error.lineno or 1, type(error).__name__, error.msg))
