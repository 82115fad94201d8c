"""Turns an argparse parser into calls, one for each subcommand."""

import argparse
import os

FILE_NAME = re.compile(r"(^|_)(in|out)?(file|path|dir|directory|folder)(name)?s?$")
WRITTEN_NAME = re.compile(r"(^|_)(out|dest|target)")


def calls_of_parser(parser: argparse.ArgumentParser, outer: typing.Optional[dict] = None) -> list:
    call = json.loads(json.dumps(outer)) if outer else {
        "suffix": "", "input": {"kind": "record", "fields": []}, "args": [], "reads": [], "writes": [], "changes": [], "notes": [],
    }  # fmt: skip
    call["description"] = summary(parser.description) or call.get("description", "")
    actions = [action for action in parser._actions if not isinstance(action, (argparse._HelpAction, argparse._VersionAction))]
    commands = [action for action in actions if isinstance(action, argparse._SubParsersAction)]
    positionals = [action for action in actions if not action.option_strings and action not in commands]
    exclusive = [action for group in parser._mutually_exclusive_groups for action in group._group_actions]
    for action in actions:
        if action.option_strings and (action.help != argparse.SUPPRESS or action.required):
            add_option(call, action, action in exclusive)
    if positionals and not commands and positionals[-1].nargs != argparse.REMAINDER:
        call["args"].append(literal("--"))
    for action in positionals:
        add_positional(call, action, last=action is positionals[-1] and not commands)
    return calls_of_commands(commands[0], call) if commands else [call]


def calls_of_commands(commands: argparse._SubParsersAction, outer: dict) -> list:
    helps = {choice.dest: choice.help for choice in commands._choices_actions}
    calls, seen = [], []
    for name, parser in commands.choices.items():
        if parser not in seen:  # An alias shares its parser.
            seen.append(parser)
            inner = dict(outer, suffix=outer["suffix"] + "_" + name, args=outer["args"] + [literal(name)])
            calls += calls_of_parser(parser, dict(inner, description=summary(helps.get(name)) or outer["description"]))
    return calls


def literal(text: str) -> dict:
    return {"parts": [{"text": text}]}


def add_option(call: dict, action: argparse.Action, exclusive: bool) -> None:
    flag = max(action.option_strings, key=len)
    if type(action).__name__ == "BooleanOptionalAction" and not action.default:
        flag = max((option for option in action.option_strings if not option.startswith("--no-")), key=len)
    elif action.nargs != 0:
        flag = next((option for option in action.option_strings if option.startswith("--")), flag)
    name = flag.lstrip("-+") if action.nargs == 0 and len(flag) > 2 else action.dest
    default = ABSENT if action.required else None if exclusive else action.default
    if action.nargs == 0:
        name = add_field(call, action, name, {"kind": "bool"}, False)
    elif action.nargs in (None, "?"):
        shape = value_of(action)
        if isinstance(action, argparse._AppendAction):
            shape, default = {"kind": "list", "items": shape}, ABSENT if action.required else None
        name = add_field(call, action, name, shape, default)
        # Joined to its flag, a value that starts with a hyphen is still a value.
        flag += "=" if flag.startswith("--") else ""
    else:
        name = add_field(call, action, name, list_of(action), ABSENT if action.required else None)
    # Of a flag that takes several values and is repeated, argparse would keep only the last.
    call["args"].append({"flag": flag, "once": action.nargs not in (0, None, "?"), "parts": [{"from": name}]})


def add_positional(call: dict, action: argparse.Action, last: bool) -> None:
    shape, default = value_of(action), ABSENT
    if action.nargs == "?" and (last or is_written(action.default) and not access_of(action)):
        default = action.default
    elif action.nargs not in (None, "?"):
        shape = list_of(action)
        default = None if last and not shape["minLength"] else ABSENT
    call["args"].append({"parts": [{"from": add_field(call, action, action.dest, shape, default)}]})


def add_field(call: dict, action: argparse.Action, name: str, shape: dict, default: object) -> str:
    name = re.sub(r"\W", "_", name)
    while any(field["name"] == name for field in call["input"]["fields"]):
        name += "_"
    if access_of(action):
        call[access_of(action)].append(name)
        default = default if default is ABSENT else None
    try:
        description = summary((action.help or "") % dict(vars(action), prog=os.path.basename(sys.argv[0])))
    except (KeyError, TypeError, ValueError):
        description = summary(action.help)
    call["input"]["fields"].append(field_of(name, shape, default, description))
    return name


def value_of(action: argparse.Action) -> dict:
    choices = action.choices
    if isinstance(choices, range) and choices and choices.step == 1:
        return {"kind": "int", "bounds": [{"op": ">=", "value": choices[0]}, {"op": "<=", "value": choices[-1]}]}
    if isinstance(choices, collections.abc.Collection) and all(is_plain(choice) for choice in choices):
        return choice_of(sorted(choices) if isinstance(choices, set) else choices)
    kind = action.type.__self__ if getattr(action.type, "__name__", "") == "fromisoformat" else action.type
    return shape_of(kind) if kind in (int, float) or getattr(kind, "__name__", "") in PATTERNS else TEXT


def list_of(action: argparse.Action) -> dict:
    shape = {"kind": "list", "items": value_of(action), "minLength": int(action.nargs == "+")}
    if isinstance(action.nargs, int):
        shape.update(minLength=action.nargs, maxLength=action.nargs)
    return shape


def access_of(action: argparse.Action) -> str:
    """Says "reads", "writes" or "changes" for an argument that names a file."""
    if isinstance(action.type, argparse.FileType):
        mode = action.type._mode
        return "reads" if mode.strip("bt") == "r" else "changes" if "a" in mode or "r" in mode else "writes"
    is_path = "Path" in getattr(action.type, "__name__", "")
    named = FILE_NAME.search(action.dest) or FILE_NAME.search(str(action.metavar).lower())
    if action.nargs != 0 and not action.choices and (is_path or action.type in (None, str) and named):
        return "writes" if WRITTEN_NAME.search(action.dest) else "reads"
    return ""
