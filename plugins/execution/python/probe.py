"""Prints who this Python is and where it imports from, one fact a line.

Python 2 can run it too, so that a wrong version is reported as one.
"""

import sys

sys.path = [path for path in sys.path if path]  # Nothing is imported from the project.

import glob
import os
import site


def say(key, value):
    # type: (str, str) -> None
    sys.stdout.write("%s %s\n" % (key, value))


def editable_paths(folder):
    # type: (str) -> list[str]
    """Reads the .pth files again: Python drops a path that the probe cannot see."""
    paths = []
    for name in sorted(glob.glob(os.path.join(getattr(glob, "escape", str)(folder), "*.pth"))):
        say("watch", name)
        with open(name) as lines:
            for line in lines:
                if line.strip() and not line.startswith(("#", "import ", "import\t")):
                    paths.append(os.path.normpath(os.path.join(folder, line.rstrip())))
    return paths


def editable_packages():
    # type: () -> list[str]
    """Asks the import hooks of setuptools, and of the editables package."""
    paths = []
    for name, module in list(sys.modules.items()):
        if name.startswith("__editable__"):
            paths += getattr(module, "MAPPING", {}).values()
    for finder in sys.meta_path:
        for path in getattr(finder, "_redirections", {}).values():
            paths.append(os.path.dirname(path) if path.endswith("__init__.py") else path)
    return paths


say("python", "%d.%d.%d" % sys.version_info[:3])
say("executable", sys.executable)

folders = site.getsitepackages() if hasattr(site, "getsitepackages") else []
if site.ENABLE_USER_SITE:
    folders.append(site.getusersitepackages())
    if os.path.isdir(folders[-1]):
        say("userbase", site.getuserbase())

editable = []
for folder in folders:
    say("watch", folder)
    editable += editable_paths(folder)
standard = os.path.dirname(os.path.dirname(os.__file__))
for path in sorted(set(sys.path + folders + editable)):
    installed = path in folders or (path + os.sep).startswith(standard + os.sep)
    say("runtime" if installed else "path", path)
for path in editable_packages():
    say("package", path)
    say("package", path + ".py")  # A single module is named without its extension.
