# Waits for the call, and then runs the program as Python would have.


PR_GET_DUMPABLE, PR_SET_NAME = 3, 15


def await_call(descriptor: int) -> None:
    def read(size: int) -> bytes:
        data = b""
        while len(data) < size:
            data += os.read(descriptor, size - len(data)) or os._exit(0)
        return data

    sys.argv += map(os.fsdecode, read(int(read(8), 16)).split(b"\0")[:-1])


def end_own_modules() -> None:
    """Ends the program and all that it imported, in the order in which Python would."""
    gc.collect()
    names = list(iter(reversed(sys.modules).__next__, last_preloaded)) + ["__main__"]
    modules = [_weakref.ref(sys.modules[name]) for name in names if type(sys.modules[name]) is type(sys)]
    for name in reversed(names):
        sys.modules[name] = None
    gc.collect()
    for module in filter(None, (reference() for reference in modules)):
        for name in sorted(vars(module), key=lambda name: name[:1] != "_" or name[:2] == "__"):
            if name != "__builtins__":
                vars(module)[name] = None


def flush_files(first_descriptor: int) -> None:
    for each in gc.get_objects():  # These are the run's own, though a library may hold them.
        try:
            issubclass(type(each), _io._IOBase) and each.fileno() >= first_descriptor and each.flush()
        except Exception:
            pass


def exit_early() -> None:
    """Taking the libraries apart would be most of a short run. Any but a plain end is left to Python."""
    threads = getattr(sys.modules.get("threading"), "active_count", int)()
    if status not in range(256) or threads > 1 or not libc or (sys.stdout, sys.stderr) != (sys.__stdout__, sys.__stderr__):
        return
    try:
        sys.stdout.flush(), sys.stderr.flush()
    except Exception:
        return
    flush_files(3)  # The collector can close a file before its buffer.
    end_own_modules()
    flush_files(0)
    # With this name, the sandbox answers without waiting for the kernel to free the process.
    if forks and os.stat("/proc/self/fd").st_size <= 3 and libc.prctl(PR_GET_DUMPABLE) == 1:
        libc.getrusage(0, usage)
        libc.prctl(PR_SET_NAME, b"ended %d" % usage[4])
    libc.exit(status)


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


may_fork, status, usage = offered(), None, libc and (ctypes.c_long * 18)()  # A struct rusage.
atexit.register(exit_early)  # The first to be registered is the last to run.
sys.argv[:] = [program or "-m"]
if entry:
    __import__("json"), __import__("re")
    code = compile(entry_source, "<string>", "exec", dont_inherit=True)
    # Its first two constants are the sources that it runs when a function needs them.
    compiled = {source: compile(source, "<string>", "exec", dont_inherit=True) for source in code.co_consts[:2]}
elif module_name:
    __import__("runpy")
if own_folder:
    sys.path.insert(0, os.path.dirname(os.path.realpath(program)) if program else FOLDER)
preload_all()
last_preloaded = next(reversed(sys.modules))
forks = may_fork and libc and not shares_something()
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
    main.await_call, main.COMPILED = await_call, compiled
elif program:
    code = compile_program()
    main.__file__, main.__cached__ = program, None
    main.__loader__ = sys.modules["_frozen_importlib_external"].SourceFileLoader("__main__", program)

if not entry:
    await_call(0)
if program and not code:
    os.execve(sys.executable, COMMAND[: COMMAND.index(b"-c")] + sys.argv, ENVIRONMENT)
try:
    if module_name and not entry:
        sys.modules["runpy"]._run_module_as_main(module_name)
    else:
        exec(code, vars(main))
    status = 0
except SystemExit as ending:
    status = 0 if ending.code is None else ending.code if isinstance(ending.code, int) else None
    raise
except BaseException:
    sys.excepthook = without_adapter(sys.excepthook)
    raise
finally:
    del main  # Python then ends the program's objects in its usual order.
