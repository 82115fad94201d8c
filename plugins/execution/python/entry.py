"""Calls one function for each line of standard input, and answers on descriptor 3."""

import sys

program, module_name, entry = sys.argv[1:4]
own_folder = [path for path in sys.path[:1] if not path]
del sys.path[: len(own_folder)]  # A json.py in the working directory is not the one meant.

import json
import os
import re

# The program and its children get neither the requests nor the replies.
requests, replies = open(os.dup(0), "rb"), open(3, "wb")
os.set_inheritable(3, False)
with open(os.devnull, "rb", buffering=0) as nothing:
    os.dup2(nothing.fileno(), 0)
PLAIN_HINTS = (int, float, str, bool, list, dict, None, "int", "float", "str", "bool", "list", "dict", "None")
CONVERTED_KEY = re.compile(r'"(?:[-\d][-+.\de]*|true|false|null)": ')
DECODER, ENCODER = json.JSONDecoder(), json.JSONEncoder(allow_nan=False)
# A warm start gives these two.
COMPILED, await_call = globals().get("COMPILED", {}), globals().pop("await_call", id)
loop = None


def prepare() -> object:
    """Gives a function that loads the program. Until then, none of it has run."""
    sys.argv = [program or module_name]
    if own_folder:
        sys.path.insert(0, os.path.dirname(os.path.realpath(program)) if program else os.getcwd())
    if module_name:
        return lambda: __import__(module_name) and sys.modules[module_name]
    name = os.path.splitext(os.path.basename(program))[0]
    name = name + "_" if name in sys.modules or name == "__main__" else name
    module = sys.modules[name] = type(sys)(name)
    # These are importlib's classes, without the time that it takes to import.
    module.__file__, module.__loader__ = program, sys.modules["_frozen_importlib_external"].SourceFileLoader(name, program)
    module.__spec__ = sys.modules["_frozen_importlib"].ModuleSpec(name, module.__loader__, origin=program)
    code = module.__loader__.source_to_code(module.__loader__.get_data(program), program)
    return lambda: exec(code, vars(module)) or module


def find(owner: object, name: str) -> object:
    if hasattr(owner, name):
        return getattr(owner, name)
    known = [each for each in dir(owner) if each[0] != "_" and callable(getattr(owner, each, None))]
    near = __import__("difflib").get_close_matches(name, known, 1)
    advice = 'did you mean "%s"?' % near[0] if near else "it has " + (", ".join(known[:20]) or "none")
    raise LookupError("%s has no function %s: %s" % (os.path.basename(program) or module_name, entry, advice))


def encode(result: object) -> str:
    try:
        reply = ENCODER.encode({"result": result})
        if not CONVERTED_KEY.search(reply):  # The keys 1 and "1" would collide.
            return reply
    except (TypeError, ValueError):
        pass
    if "encoded" not in globals():
        exec(COMPILED.get(VALUES_SOURCE, VALUES_SOURCE), globals())
    return encoded(result)


def has_rich_hints(function: object) -> bool:
    return any(hint not in PLAIN_HINTS for name, hint in getattr(function, "__annotations__", {}).items() if name != "return")


def call(function: object, line: bytes) -> object:
    global loop
    if hinted:
        if "hinted_arguments" not in globals():
            exec(COMPILED.get(HINTS_SOURCE, HINTS_SOURCE), globals())
        args, keywords = hinted_arguments(function, line)
    else:
        request = DECODER.raw_decode(line.decode("utf-8", "surrogatepass"))[0]
        args, keywords = request.get("args", ()), request.get("keywords", {})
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
    trace = "".join(traceback.format_exception(type(error), error, frames)) if frames or isinstance(error, SyntaxError) else ""
    return json.dumps({"error": {"type": type(error).__name__, "message": str(error), "trace": trace}})


try:
    try:
        load = prepare()
    finally:
        await_call(requests.fileno())
    function, broken = load(), None
    for name in entry.split("."):
        function = find(function, name)
    hinted = has_rich_hints(function)
except Exception as error:
    broken = failure(error)
for line in requests:
    try:
        reply = broken or encode(call(function, line))
    except Exception as error:
        reply = failure(error)
    replies.write(reply.encode() + b"\n")
    replies.flush()
