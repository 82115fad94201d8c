"""Calls one function for each line of standard input, and answers on descriptor 3."""

import sys

program, module_name, entry = sys.argv[1:4]
own_folder = [path for path in sys.path[:1] if not path]
del sys.path[: len(own_folder)]  # A json.py in the working directory is not the one meant.

import json
import os

# The program and its children get neither the requests nor the replies.
requests, replies = open(os.dup(0), "rb"), open(3, "wb")
os.set_inheritable(3, False)
os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
DIGITS = os.urandom(12).hex()  # Marks text that goes out as a number.
PLAIN_HINTS = (int, float, str, bool, list, dict, None, "int", "float", "str", "bool", "list", "dict", "None")
loop = None


def load() -> object:
    sys.argv = [program or module_name]
    if own_folder:
        sys.path.insert(0, os.path.dirname(os.path.realpath(program)) if program else os.getcwd())
    if module_name:
        __import__(module_name)
        return sys.modules[module_name]
    from importlib.machinery import ModuleSpec, SourceFileLoader

    name = os.path.splitext(os.path.basename(program))[0]
    name = name + "_" if name in sys.modules or name == "__main__" else name
    module = sys.modules[name] = type(sys)(name)
    module.__file__, module.__loader__ = program, SourceFileLoader(name, program)
    module.__spec__ = ModuleSpec(name, module.__loader__, origin=program)
    exec(module.__loader__.source_to_code(module.__loader__.get_data(program), program), vars(module))
    return module


def plain(value: object) -> object:
    """Turns what JSON lacks into what it has."""
    kinds = {kind.__name__ for kind in type(value).__mro__}
    if hasattr(value, "__dataclass_fields__"):
        return {field.name: getattr(value, field.name) for field in sys.modules["dataclasses"].fields(value)}
    if "DataFrame" in kinds:  # A named index, as groupby leaves one, is data too.
        return value.reset_index(drop=not any(value.index.names)).to_dict("records")
    if "Series" in kinds and (value.index.name or value.index.dtype.kind != "i"):
        return {str(label): item for label, item in value.items()}
    if kinds & {"NAType", "NaTType"}:
        return None
    if "datetime64" in kinds or "ndarray" in kinds and value.dtype.kind == "M":
        return value.astype(str).tolist()
    if "Decimal" in kinds and value.is_finite():
        return DIGITS + str(value) + DIGITS
    if "Enum" in kinds:
        return value.value
    if kinds & {"PurePath", "UUID"}:
        return str(value)
    if kinds & {"bytes", "bytearray"}:
        return __import__("base64").b64encode(value).decode()
    for method in "model_dump", "isoformat", "tolist":
        if hasattr(value, method):
            return getattr(value, method)()
    if hasattr(value, "keys"):
        return dict(value)
    if hasattr(value, "__iter__"):
        return list(value)
    raise TypeError("the result holds a %s, which has no form in JSON" % type(value).__name__)


def call(function: object, request: dict) -> object:
    global loop
    args, keywords = request.get("args", ()), request.get("keywords", {})
    if any(hint not in PLAIN_HINTS for name, hint in getattr(function, "__annotations__", {}).items() if name != "return"):
        if "hinted_arguments" not in globals():
            exec(HINTS_SOURCE, globals())
        args, keywords = hinted_arguments(function, args, keywords)
    result = function(*args, **keywords)
    if hasattr(result, "__await__"):
        loop = loop or __import__("asyncio").new_event_loop()
        result = loop.run_until_complete(result)
    return result


def failure(error: Exception) -> str:
    import traceback

    frames = error.__traceback__
    while frames and frames.tb_frame.f_globals is globals():
        frames = frames.tb_next
    trace = "".join(traceback.format_exception(type(error), error, frames))
    return json.dumps({"error": {"type": type(error).__name__, "message": str(error), "trace": trace}})


try:
    function, broken = load(), None
    for name in entry.split("."):
        function = getattr(function, name)
except Exception as error:
    broken = failure(error)
for line in requests:
    try:
        reply = broken or json.dumps({"result": call(function, json.loads(line))}, default=plain, allow_nan=False)
    except Exception as error:
        reply = failure(error)
    replies.write(reply.replace('"' + DIGITS, "").replace(DIGITS + '"', "").encode() + b"\n")
    replies.flush()
