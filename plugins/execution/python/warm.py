# Waits for the call, and then runs the program as Python would have.


def read_exactly(size: int) -> bytes:
    data = b""
    while len(data) < size:
        data += os.read(0, size - len(data)) or os._exit(0)
    return data


class LastFlush:
    """Saves the run's files that a library still holds, once all else has been ended."""

    def __del__(self, objects: object = gc.get_objects, is_file: object = sys.modules["_io"]._IOBase.__subclasscheck__, kind: type = type) -> None:
        for each in objects():
            try:
                is_file(kind(each)) and each.flush()
            except:  # Even the names of exceptions may be gone by now.
                pass


def keep_libraries() -> None:
    """Taking the libraries apart at exit would be most of a short run."""
    sys.last_flush = LastFlush()
    for name in preloaded:
        sys.modules.pop(name, None)


def without_adapter(hook: object) -> object:
    def report(kind: type, error: BaseException, frames: object) -> None:
        sys.excepthook = hook
        while frames and frames.tb_frame.f_globals is globals():
            frames = frames.tb_next
        hook(kind, error.with_traceback(frames), frames)

    return report


def compile_program() -> object:
    """Gives None for a program that Python must read itself, to say what is wrong with it."""
    try:
        with open(program, "rb") as source:
            return compile(source.read(), program, "exec", dont_inherit=True)
    except Exception:
        return None


may_fork = offered()
atexit.register(keep_libraries)  # The first to be registered is the last to run.
sys.argv[:] = [program or "-m"]
if entry:
    __import__("json")
    code = compile(entry_source, "<string>", "exec", dont_inherit=True)
elif module_name:
    __import__("runpy")
if own_folder:
    sys.path.insert(0, os.path.dirname(os.path.realpath(program)) if program else FOLDER)
preload_all()
preloaded = {name: module for name, module in sys.modules.items() if name not in BUILT_IN}
if ctypes:
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(preloaded))
forks = may_fork and ctypes and not shares_something() and not keeps_threads()
gc.freeze()
if forks:
    serve_forks()
elif may_fork:
    os.close(OFFERS)

adapter, main = sys.modules["__main__"], type(sys)("__main__")
vars(main).update({name: value for name, value in AS_STARTED.items() if name.startswith("__")})
sys.modules["__main__"] = main
if entry:
    sys.argv[:], sys.path[: len(own_folder)] = ["-c", program, module_name, entry], own_folder
elif program:
    code = compile_program()
    main.__file__, main.__cached__ = program, None
    main.__loader__ = sys.modules["_frozen_importlib_external"].SourceFileLoader("__main__", program)

sys.argv += map(os.fsdecode, read_exactly(int(read_exactly(8), 16)).split(b"\0")[:-1])
if program and not code:
    os.execve(sys.executable, COMMAND[: COMMAND.index(b"-c")] + sys.argv, ENVIRONMENT)
try:
    if module_name and not entry:
        sys.modules["runpy"]._run_module_as_main(module_name)
    else:
        exec(code, vars(main))
except BaseException:
    sys.excepthook = without_adapter(sys.excepthook)
    raise
finally:
    del main  # Python then ends the program's objects in its usual order.
