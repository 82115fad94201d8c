# Does the imports that the program would do first. Only installed libraries are
# imported: the program's own modules are read for their imports, and not run.

import sys

AS_STARTED, BUILT_IN = dict(globals()), set(sys.modules)
own_folder = [path for path in sys.path[:1] if not path]
del sys.path[: len(own_folder)]  # No module of the program's is meant here.

import _ast as ast
import _io
import _socket
import _weakref
import atexit
import gc
import os

try:
    import ctypes

    libc = ctypes.PyDLL(None)
except ImportError:
    libc = None

# The program may have modules of these names.
for name in {"ctypes", "ctypes._endian", "struct", "types", "sysconfig"} - BUILT_IN:
    sys.modules.pop(name, None)

program, module_name, entry, entry_source, temp_folder, home_folder, *left_out = sys.argv[1:]
LIBRARY = os.path.dirname(os.__file__) + "/"
CHANGES = ("os.mkdir", "os.remove", "os.rename", "os.rmdir", "os.link", "os.symlink", "os.chmod", "os.chown", "os.truncate", "os.utime")
ACTS = ("os.system", "os.exec", "os.fork", "os.forkpty", "os.posix_spawn", "subprocess.Popen", "sqlite3.connect", "socket.connect",
        "socket.sendto", "socket.sendmsg", "socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr")
# Libraries run these to learn about the machine.
QUESTIONS = (["uname", "-p"], ["/sbin/ldconfig", "-p"], ["lscpu"])
# Calling these makes a value, and changes nothing that an import could depend on.
MAKERS = ("getLogger", "Path", "resolve", "dirname", "abspath", "realpath", "join", "get", "getenv", "compile", "TypeVar", "namedtuple",
          "int", "float", "str", "set", "frozenset", "tuple", "list", "dict")
STREAMS = (0, 1, 2, 3) if entry else (0, 1, 2)
importing, streams, seeding = None, [], []
count_holders = getattr(sys, "getrefcount", id)  # PyPy has no such count.


def installed(path: str) -> bool:
    return not os.path.isabs(path) or path.startswith(LIBRARY) or "/site-packages/" in path or "/dist-packages/" in path


def find(name: str) -> list:
    """Gives the specs of a module's packages and then its own, and runs none of them."""
    specs, folders, parts = [], None, name.split(".")
    for count in range(1, len(parts) + 1):
        found = (finder.find_spec(".".join(parts[:count]), folders) for finder in sys.meta_path)
        spec = next(filter(None, found), None) if count == 1 or folders else None
        if not spec:
            break
        specs.append(spec)
        folders = spec.submodule_search_locations
    return specs


def inert(node: ast.AST) -> bool:
    """Tells a statement that can make no difference to the imports after it."""
    if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Constant, ast.Name, ast.Pass)):
        return True
    if isinstance(node, (ast.Expr, ast.Assign, ast.AnnAssign)):
        targets = getattr(node, "targets", [getattr(node, "target", ast.Pass())])
        return all(map(inert, targets + [node.value or ast.Pass()]))
    if isinstance(node, ast.Call):
        name = getattr(node.func, "attr", getattr(node.func, "id", ""))
        return name in MAKERS and all(map(inert, [node.func] + node.args + [keyword.value for keyword in node.keywords]))
    if isinstance(node, (ast.Attribute, ast.Subscript)):
        return isinstance(node.ctx, ast.Load) and inert(node.value) and inert(getattr(node, "slice", ast.Pass()))
    if isinstance(node, (ast.BinOp, ast.UnaryOp, ast.Dict)):
        parts = [getattr(node, field) for field in node._fields if field != "op"]
        return all(map(inert, parts[0] + parts[1] if isinstance(node, ast.Dict) else parts))
    if isinstance(node, ast.If):
        return getattr(node.test, "attr", getattr(node.test, "id", "")) == "TYPE_CHECKING" and not node.orelse
    return isinstance(node, (ast.List, ast.Tuple, ast.Set)) and all(map(inert, node.elts))


def path_taken(node: ast.Try) -> list:
    """Gives the statements that run if every import but an absent first one succeeds."""
    first, caught = node.body[0], node.handlers[0].type if node.handlers else None
    name = first.names[0].name if isinstance(first, ast.Import) else isinstance(first, ast.ImportFrom) and not first.level and first.module
    if name and getattr(caught, "id", "") in ("ImportError", "ModuleNotFoundError") and not find(name.partition(".")[0]):
        return node.handlers[0].body + node.finalbody
    # An import is seen to succeed. Anything else may raise, so the handlers must make no difference either.
    unsure = not all(isinstance(each, (ast.Import, ast.ImportFrom)) for each in node.body)
    handled = [each for handler in node.handlers for each in handler.body if unsure and not isinstance(each, (ast.Import, ast.ImportFrom))]
    return node.body + handled + node.orelse + node.finalbody


def only_for_main(node: ast.AST) -> bool:
    test = node.test if isinstance(node, ast.If) and not node.orelse else None
    return getattr(getattr(test, "left", None), "id", "") == "__name__" and isinstance(test.ops[0], ast.Eq)


def preload_file(path: str, package: str, seen: set) -> bool:
    """Reports whether the imports that come after this file can be done too."""
    if path in seen:
        return True
    seen.add(path)
    with open(path, "rb") as source:
        statements = compile(source.read(), path, "exec", ast.PyCF_ONLY_AST).body
    while statements:
        node, wanted = statements.pop(0), []
        if isinstance(node, ast.Try):
            statements[:0] = path_taken(node)
        elif isinstance(node, ast.Import):
            wanted = [(alias.name, []) for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            above = [package.rsplit(".", node.level - 1)[0]] if node.level else []
            wanted = [(".".join(above + [node.module] * bool(node.module)), [alias.name for alias in node.names])]
        elif not (inert(node) or only_for_main(node) and len(seen) > 1):
            return False
        if not all(preload(name, members, seen) for name, members in wanted):
            return False
    return True


def preload(name: str, members: list, seen: set) -> bool:
    top = find(name.partition(".")[0])
    if not top or name in left_out:
        return False
    if all(map(installed, top[0].submodule_search_locations or [top[0].origin])):
        return import_library(name, members)
    specs = [spec for each in [name] + [name + "." + member for member in members] for spec in find(each)]
    return all(preload_file(spec.origin, spec.parent, seen) for spec in specs if spec.origin)


class Unknown(list):
    """Stands for sys.argv during an import, when only its first is known."""

    def __getitem__(self, index: object) -> str:
        return list.__getitem__(self, 0) if index == 0 else start_again()

    def __bool__(self) -> bool:
        return True

    __getattribute__ = __len__ = __iter__ = __reversed__ = __contains__ = __add__ = __radd__ = __iadd__ = lambda *_: start_again()
    __eq__ = __ne__ = __repr__ = __setitem__ = __delitem__ = __len__


def import_library(name: str, members: list) -> bool:
    """Is false if a member is missing, so that the program's own import will raise."""
    global importing
    importing, printed, argv = name, os.fstat(1).st_size, sys.argv
    sys.argv = unknown = argv if entry else Unknown(argv)
    holders = count_holders(unknown)
    try:
        __import__(name, fromlist=members)
        libc and libc.fflush(None)
    except BaseException:
        start_again()
    if os.fstat(1).st_size != printed or os.lseek(0, 0, os.SEEK_CUR) or not entry and count_holders(unknown) != holders:
        start_again()
    importing, sys.argv, module = None, argv, sys.modules.get(name)
    return not members or hasattr(module, "__getattr__") or all(hasattr(module, member) for member in members if member != "*")


def private(path: object) -> bool:
    return isinstance(path, int) or path == os.devnull or (os.path.abspath(os.fsdecode(path)) + "/").startswith(SCRATCH)


def forbid_acts(event: str, details: tuple) -> None:
    if not importing or event in ("subprocess.Popen", "os.posix_spawn") and list(details[1]) in QUESTIONS:
        return
    if event == "exec" and {"random", "seed"} <= set(getattr(details[0], "co_names", ())) and details[0].co_filename != LIBRARY + "random.py":
        seeding.append(importing)
    writes = event in CHANGES or event == "open" and details[2] & (os.O_WRONLY | os.O_RDWR | os.O_CREAT)
    if event in ACTS or writes and not private(details[0]) or event == "exec" and not installed(getattr(details[0], "co_filename", "")):
        start_again()


def start_again() -> None:
    """Leaves to the call an import that prints, fails, acts or wants the input."""
    global importing
    name, importing = importing, None
    take_streams(streams)
    os.chdir(FOLDER)
    os.execve(sys.executable, COMMAND + [name], ENVIRONMENT)


def take_streams(descriptors: list) -> None:
    for number, descriptor in zip(STREAMS, descriptors):
        os.dup2(descriptor, number)
        os.close(descriptor)


def preload_all() -> None:
    streams.extend(map(os.dup, STREAMS))
    unread, printed = os.memfd_create("unread"), os.memfd_create("printed")
    os.pwrite(unread, b"\n", 0)
    take_streams([unread, printed] + [os.dup(printed) for _ in STREAMS[2:]])
    sys.addaudithook(forbid_acts)
    try:
        if module_name:
            seen = set()
            all(preload_file(spec.origin, spec.parent, seen) for spec in find(module_name + ".__main__") if spec.origin)
        else:
            preload_file(program, "", set())
    except Exception:
        pass  # The call meets the same fault, and reports it.
    take_streams(streams)


with open("/proc/self/cmdline", "rb") as listed:
    COMMAND = listed.read().split(b"\0")[:-1]
FOLDER, ENVIRONMENT = os.getcwd(), dict(os.environ)
SCRATCH = (temp_folder + "/", home_folder + "/")
