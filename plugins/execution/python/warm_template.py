# Stays as a template, and forks a process for each call, if the sandbox offers
# that and the imports have left nothing that runs would share.

OFFERS = 4  # The descriptor of a socket.
PR_SET_SECCOMP, SECCOMP_MODE_FILTER, SYS_LANDLOCK_RESTRICT_SELF = 22, 2, 446


def offered() -> bool:
    try:
        return os.fstat(OFFERS).st_mode >> 12 == 0o14
    except OSError:
        return False


def holds_generators() -> bool:
    """Only the global generators are known to be seeded by chance, and so can be seeded again."""
    random, legacy = sys.modules.get("random"), sys.modules.get("numpy.random.mtrand")
    known = [getattr(random, "_inst", None), getattr(getattr(legacy, "_rand", None), "_bit_generator", None)]
    kinds = [getattr(sys.modules.get(owner), name, None) for owner, name in (("_random", "Random"), ("numpy.random", "BitGenerator"))]
    kinds, system = tuple(filter(None, kinds)), getattr(random, "SystemRandom", ())
    generators = (each for each in gc.get_objects() if issubclass(type(each), kinds) and not isinstance(each, system))
    return "torch" in sys.modules or any(all(each is not other for other in known) for each in generators)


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
    child = ctypes.PyDLL(None).fork()
    if child == 0:
        os._exit(0)
    return child < 0 or not os.waitpid(child, 0) or len(os.listdir("/proc/self/task")) > 1


def serve_forks() -> None:
    """Returns in each forked process."""
    offers, nothing = _socket.socket(fileno=OFFERS), os.open(os.devnull, os.O_RDWR)
    libc = ctypes.CDLL(None)
    for number in STREAMS:
        os.dup2(nothing, number)
    os.close(nothing)
    while True:
        rules, attached, _, _ = offers.recvmsg(1 << 16, 256)
        if not rules:
            os._exit(0)
        descriptors = memoryview(attached[0][2]).cast("i").tolist()
        between = os.fork()
        if between == 0:
            if os.fork():
                os._exit(0)
            offers.close()
            return become_run(libc, rules, *descriptors)
        for descriptor in descriptors:
            os.close(descriptor)
        os.waitpid(between, 0)


def become_run(libc: object, rules: bytes, ruleset: int, birth: int, *given: int) -> None:
    length_and_address = (ctypes.c_ulong * 2)(len(rules) // 8, ctypes.cast(rules, ctypes.c_void_p).value)
    if libc.syscall(SYS_LANDLOCK_RESTRICT_SELF, ruleset, 0) or libc.prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, length_and_address):
        os._exit(1)
    os.setsid()
    os.write(birth, b"%d" % os.getpid())
    if not os.read(birth, 1):
        os._exit(1)
    for number, descriptor in enumerate(given):
        os.dup2(descriptor, number)
    for descriptor in (ruleset, birth) + given:
        os.close(descriptor)
    if "numpy.random" in sys.modules:  # Python does the same for its own.
        sys.modules["numpy.random"].seed()
