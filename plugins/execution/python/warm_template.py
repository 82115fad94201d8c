# Stays as a template, and forks a process for each call, if the sandbox offers
# that and the imports have left nothing that runs would share.

OFFERS = 4  # The descriptor of a socket.
SYS_SECCOMP, SYS_LANDLOCK_RESTRICT_SELF = 317 if os.uname().machine == "x86_64" else 277, 446
SET_MODE_FILTER, SPEC_ALLOW, NEW_LISTENER = 1, 4, 8


def offered() -> bool:
    try:
        return os.fstat(OFFERS).st_mode >> 12 == 0o14
    except OSError:
        return False


def holds_generators() -> bool:
    """Only the global generators can be seeded again, and only if no library may have given them a seed."""
    random, legacy = sys.modules.get("random"), sys.modules.get("numpy.random.mtrand")
    known = [getattr(random, "_inst", None), getattr(getattr(legacy, "_rand", None), "_bit_generator", None)]
    kinds = [getattr(sys.modules.get(owner), name, None) for owner, name in (("_random", "Random"), ("numpy.random", "BitGenerator"))]
    kinds, system = tuple(filter(None, kinds)), getattr(random, "SystemRandom", ())
    generators = (each for each in gc.get_objects() if issubclass(type(each), kinds) and not isinstance(each, system))
    return bool(seeding) or "torch" in sys.modules or any(all(each is not other for other in known) for each in generators)


def shares_something() -> bool:
    with open("/proc/self/maps") as maps:
        if any(line.split()[1][1::2] == "ws" for line in maps):
            return True
    # One more descriptor is the listing's own.
    if len(os.listdir("/proc/self/fd")) > len(STREAMS) + 2 or any(map(os.listdir, SCRATCH + ("/dev/shm",) * os.access("/dev/shm", os.W_OK))):
        return True
    return holds_generators()


def keeps_threads() -> bool:
    """Some libraries, such as OpenBLAS, end their threads for a fork, so it takes one to tell."""
    if getattr(sys.modules.get("threading"), "active_count", int)() > 1:
        return True
    child = libc.fork()
    if child == 0:
        os._exit(0)
    return child < 0 or not os.waitpid(child, 0) or len(os.listdir("/proc/self/task")) > 1


def tell(birth: object, message: bytes, *descriptors: int) -> bytes:
    attached = [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, bytes(ctypes.c_int(each))) for each in descriptors]
    birth.sendmsg([message], attached)
    return birth.recv(1) or os._exit(1)


def serve_forks() -> None:
    """Returns in each forked process, or in this one if it cannot be a template after all."""
    offers, pages = _socket.socket(fileno=OFFERS), None
    while True:
        rules, attached, _, _ = offers.recvmsg(1 << 16, 256)
        if not rules:
            os._exit(1)
        ruleset, birth, *given = memoryview(attached[0][2]).cast("i").tolist()
        birth = _socket.socket(fileno=birth)
        counted = tell(birth, b"?") == b"1"
        if pages is None and keeps_threads():
            listeners = []
            break
        if pages is None:
            pages = pages_in_use()
            take_streams([os.open(os.devnull, os.O_RDWR) for _ in STREAMS])
        if fork_orphan():
            listeners = restrict(rules, ruleset)
            os.setsid()
            if "numpy.random" in sys.modules:  # Python does the same for its own.
                sys.modules["numpy.random"].seed()
            take_pages(*pages, counted, given[0])
            break
        birth.close()
        close_all(ruleset, *given)
    take_streams(given)
    tell(birth, b"%d" % os.getpid(), *listeners)
    offers.close(), birth.close()
    close_all(ruleset, *listeners)


def close_all(*descriptors: int) -> None:
    for descriptor in descriptors:
        os.close(descriptor)


def fork_orphan() -> bool:
    """Is true in the new process, once the one that forked it is gone."""
    awaited, held = os.pipe()
    between = os.fork()
    if between:
        os.waitpid(between, 0)
        close_all(awaited, held)
        return False
    if os.fork():
        os._exit(0)
    os.close(held)
    os.read(awaited, 1)
    os.close(awaited)
    return True


def restrict(rules: bytes, ruleset: int) -> list:
    """Gives the filter's listener, unless the sandbox has one already: a process can have only one."""
    length_and_address = (ctypes.c_ulong * 2)(len(rules) // 8, ctypes.cast(rules, ctypes.c_void_p).value)
    listener = libc.syscall(SYS_SECCOMP, SET_MODE_FILTER, SPEC_ALLOW | NEW_LISTENER, length_and_address)
    if listener < 0 and libc.syscall(SYS_SECCOMP, SET_MODE_FILTER, SPEC_ALLOW, length_and_address) or libc.syscall(SYS_LANDLOCK_RESTRICT_SELF, ruleset, 0):
        os._exit(1)
    return [listener] * (listener >= 0)
