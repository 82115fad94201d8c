"""Describes a script for "ael draft": by its argparse parser, or by the hints of a function.

It loads the script, since only Python can work out either. ael runs it confined.
"""

import ast
import importlib.util
import signal

*named, report, wanted = sys.argv[1:]
MODULE = named[1] if len(named) == 2 else ""  # As in "-m MODULE".


def source_of(module: str) -> str:
    sys.path.insert(0, os.getcwd())
    try:
        spec = importlib.util.find_spec(module)
        if spec and spec.submodule_search_locations and not wanted:
            spec = importlib.util.find_spec(module + ".__main__") or sys.exit(module + " has no command: name a function with --entry")
    except ImportError as error:
        sys.exit(str(error))
    if not spec:
        sys.exit("%s has no module %s" % (sys.executable, module))
    return spec.origin if (spec.origin or "").endswith(".py") else os.devnull


program = source_of(MODULE) if MODULE else named[0]
with open(program, "rb") as file:
    TREE = ast.parse(b"" if program.endswith(".pyz") else file.read(), program)
STEM = os.path.splitext(os.path.basename(program))[0]
NODES = list(ast.walk(TREE))
CONSTANTS = [node.value for node in NODES if isinstance(node, ast.Constant)]
NAMES = {getattr(node, "id", None) or getattr(node, "attr", None) for node in NODES}
# An installed command, like a module that is run, mostly leaves its arguments and its input to other files.
LAUNCHER = bool(MODULE) or STEM == "__main__" or "." not in os.path.basename(program)


class Parsed(BaseException):
    """Ends the script where it would read its arguments."""


def summary(text: typing.Optional[str]) -> str:
    return " ".join(re.split(r"\n\s*\n|\n\s*(?::\w|Args:)", (text or "").strip())[0].split())


def place() -> tuple:
    """The folder to import from, and the script's package if it imports from that."""
    folder, names = os.path.dirname(os.path.realpath(program)), []
    root = folder
    while os.path.exists(os.path.join(root, "__init__.py")) and os.path.basename(root).isidentifier():
        root, name = os.path.split(root)
        names.insert(0, name)
    imports = [node for node in NODES if isinstance(node, (ast.Import, ast.ImportFrom))]
    tops = {(getattr(node, "module", None) or alias.name).split(".")[0] for node in imports for alias in node.names}
    if names and (MODULE or names[0] in tops or any(getattr(node, "level", 0) for node in imports)):
        return root, ".".join(names)
    return folder, ""


def load(name: str) -> dict:
    sys.argv = [program]
    module = sys.modules[name] = type(sys)(name)
    module.__file__, module.__package__ = program, place()[1]
    exec(compile(TREE, program, "exec", dont_inherit=True), vars(module))
    return vars(module)


def by_argparse() -> list:
    def stop(parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        raise Parsed(parser)

    for method in "parse_known_args", "parse_known_intermixed_args":
        setattr(argparse.ArgumentParser, method, stop)
    try:
        load("__main__")
    except Parsed as parsed:
        calls = calls_of_parser(parsed.args[0])
    except SystemExit:
        if not LAUNCHER:
            raise
        return []  # It reads its arguments in some other way.
    else:
        return []
    for call in calls:
        call["description"] = call["description"] or summary(ast.get_docstring(TREE))
        if "stdin" in NAMES or LAUNCHER:
            call["stdin"] = add_field(call, argparse.Action([], "stdin", help="Its standard input."), "stdin", TEXT, None)
    return calls


def candidates() -> list:
    """The public functions that have hints, the likeliest entry first."""
    functions = [node for node in TREE.body if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef))]
    hinted = [node for node in functions if not node.name.startswith("_") and is_hinted(node)]
    helpers = {inner.id for node in hinted for inner in ast.walk(node) if isinstance(inner, ast.Name) and inner.id != node.name}
    return sorted((node.name for node in hinted), key=lambda name: (name != STEM, name in helpers))


def is_hinted(function: ast.FunctionDef) -> bool:
    parameters = [node for node in ast.walk(function.args) if isinstance(node, ast.arg)]
    if function.name == "main" and [node.arg for node in parameters] in ([], ["argv"], ["args"]):
        return False
    return bool(function.returns or any(node.annotation for node in parameters))


def by_hints() -> list:
    names = [wanted] if wanted else [] if STEM == "__main__" else candidates()
    if not names:
        return []
    scope = vars(importlib.import_module(MODULE)) if MODULE and wanted else load("drafted")
    if not callable(scope.get(names[0].split(".")[0])):
        sys.exit("%s has no function %s" % (MODULE or os.path.basename(program), names[0]))
    call = call_of_function(eval(names[0], scope))
    call["entry"] = names[0]
    if names[1:]:
        call["notes"] = ["For another function, draft again with --entry: " + ", ".join(names[1:]) + "."]
    return [call]


def call_of_function(function: typing.Callable) -> dict:
    hints, documentation = hints_of(function), inspect.getdoc(function) or ""
    parameters = [each for each in inspect.signature(function).parameters.values() if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)]
    fields = [
        field_of(each.name, shape_of(hints.get(each.name, ABSENT)), each.default, documented(each.name, documentation))
        for each in parameters
    ]
    call = {"description": summary(documentation or ast.get_docstring(TREE)), "result": shape_of(hints.get("return", ABSENT))}
    if len(fields) == 1 and fields[0]["shape"]["kind"] in ("record", "any") and parameters[0].kind != parameters[0].KEYWORD_ONLY:
        call["input"] = dict(fields[0]["shape"], description="")
    elif any(each.kind == each.POSITIONAL_ONLY for each in parameters):
        fields = [field for field, each in zip(fields, parameters) if each.kind != each.KEYWORD_ONLY]
        for field in fields[:-1]:
            field.pop("optional", None)
        call.update(input={"kind": "record", "fields": fields}, args=[{"parts": [{"from": field["name"]}]} for field in fields])
    elif fields:
        call.update(input={"kind": "record", "fields": fields}, keywords=True)
    return call


def documented(name: str, documentation: str) -> str:
    """Finds a parameter in a docstring of Sphinx's, Google's or NumPy's style."""
    for pattern in r"^:param (?:\S+ )?%s: *(.+)", r"^ +%s(?: \(.*?\))?: +(.+)", r"^%s : .*\n +(.+)":
        found = re.search(pattern % name, documentation, re.MULTILINE)
        if found:
            return found.group(1).strip()
    return ""


def give_up(*_: object) -> None:
    sys.exit("it was still running after 20 seconds")


def describe() -> dict:
    signal.signal(signal.SIGALRM, give_up)
    signal.alarm(20)
    answer = {"readsStdin": LAUNCHER or bool(NAMES & {"stdin", "fileinput"}), "description": summary(ast.get_docstring(TREE))}
    root, package = place()
    if package and not MODULE:
        whole = STEM == "__init__" or STEM == "__main__" and not wanted
        installed = root in map(os.path.realpath, sys.path)
        answer.update(dir="" if installed else root, module=package if whole else package + "." + STEM)
    sys.path.insert(0, root)
    if wanted:
        return dict(answer, calls=by_hints())
    try:
        parses = LAUNCHER or NAMES & {"ArgumentParser", "parse_args", "parse_known_args"}
        answer["calls"] = parses and by_argparse() or by_hints()
    except (Exception, SystemExit, Parsed) as error:
        answer["notes"] = [summary("Its types could not be read, since loading it ended in %s: %s" % (type(error).__name__, error))]
    return answer


with open(report, "w") as file:
    json.dump(describe(), file)
os._exit(0)  # The script may have started threads.
