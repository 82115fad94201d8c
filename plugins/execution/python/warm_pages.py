# A fork shares the template's memory, and Python writes to an object even to read
# it. So a short run would spend most of its time in page faults. The waiting
# process takes them ahead. Which pages a run touches is never learned, since that
# would tell one run about another.

POPULATE_READ, POPULATE_WRITE, PAGE = 22, 23, os.sysconf("SC_PAGE_SIZE")
PRESENT, OF_FILE, UNSHARED = 0x80, 0x20, 0x01  # In the highest byte of a page's entry in /proc/self/pagemap.
STEP, MOST_TAKEN = 64, 128 << 20  # Pages between two looks for the call, and bytes.
PAUSE_MILLISECONDS = 2  # The last call's answer is still on its way, and the next call may follow at once.


def stretches(kinds: bytes, wanted: int, start: int) -> list:
    """Gives the address and size of each row of such pages."""
    found, marked, end = [], kinds.translate(bytes(each == wanted for each in range(256))) + b"\0", 0
    while (first := marked.find(1, end)) >= 0:
        end = min(marked.find(0, first), first + STEP)
        found.append((start + first * PAGE, (end - first) * PAGE))
    return found


def pages_in_use() -> tuple:
    """Gives the pages that this process has written, and those of files that it has read."""
    written, read, kind = [], [], bytes(each & (PRESENT | OF_FILE | UNSHARED * (not each & OF_FILE)) for each in range(256))
    try:
        with open("/proc/self/maps", "rb") as maps, open("/proc/self/pagemap", "rb", buffering=0) as pagemap:
            for addresses, access, *_ in map(bytes.split, maps.readlines()):
                start, end = (int(each, 16) for each in addresses.split(b"-"))
                if access[:1] == b"r" and end - start < 1 << 32:
                    kinds = os.pread(pagemap.fileno(), (end - start) // PAGE * 8, start // PAGE * 8)[7::8].translate(kind)
                    written += stretches(kinds, PRESENT | UNSHARED, start) * (access[1:2] == b"w")
                    read += stretches(kinds, PRESENT | OF_FILE, start)
    except OSError:
        pass
    return written, read


def take_pages(written: list, read: list, counted: bool, call: int) -> None:
    """Gives up when the call comes, unless memory is counted: a page that is shared would be free of charge."""
    input_ready = (ctypes.c_int * 2)(call, 1)  # A struct pollfd, for POLLIN.
    counted or libc.poll(input_ready, 1, PAUSE_MILLISECONDS)
    taken = 0
    for pages, advice, needed in ((written, POPULATE_WRITE, counted), (read, POPULATE_READ, False)):
        for address, size in pages:
            if not needed and (taken > MOST_TAKEN or libc.poll(input_ready, 1, 0)):
                return
            libc.madvise(ctypes.c_void_p(address), size, advice)
            taken += size
