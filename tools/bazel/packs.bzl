"""Rules that make a pack's artifact, and an installation of ael with chosen packs."""

AelPackInfo = provider(
    doc = "A pack's binary, with the files that describe it.",
    fields = ["binary", "folder", "sources"],
)

_SIGNING = {
    "key": attr.label(
        doc = "A private key from `ael pack keygen`. Without one, a new key signs and is forgotten.",
        allow_single_file = True,
    ),
    # Built like the packs, so that their libraries are compiled once.
    "_bundle": attr.label(default = "//tools/bundle", executable = True, cfg = "target"),
}

def _bundle(ctx, packs, out):
    args = ctx.actions.args().add("-out", out.path)
    inputs = []
    if ctx.file.key:
        args.add("-key", ctx.file.key)
        inputs.append(ctx.file.key)
    for pack in packs:
        args.add("%s=%s" % (pack.folder, pack.binary.path))
        inputs += pack.sources + [pack.binary]
    ctx.actions.run(
        executable = ctx.executable._bundle,
        arguments = [args],
        inputs = inputs,
        outputs = [out],
        mnemonic = "AelBundle",
        use_default_shell_env = True,
    )

def _pack_impl(ctx):
    pack = AelPackInfo(binary = ctx.executable.binary, folder = ctx.files.sources[0].dirname, sources = ctx.files.sources)
    out = ctx.actions.declare_directory(ctx.label.name)
    _bundle(ctx, [pack], out)
    return [pack, DefaultInfo(files = depset([out]))]

_pack = rule(
    implementation = _pack_impl,
    attrs = _SIGNING | {
        "binary": attr.label(mandatory = True, executable = True, cfg = "target"),
        "sources": attr.label_list(mandatory = True, allow_files = True, allow_empty = False),
    },
)

def ael_pack(name, binary, key = None):
    """Turns a pack's binary, with the pack.json and options.cue beside it, into a signed OCI layout."""
    _pack(
        name = name,
        binary = binary,
        key = key,
        sources = native.glob(["pack.json", "options.cue"]),
        visibility = ["//visibility:public"],
    )

def _installation_impl(ctx):
    share = ctx.actions.declare_directory(ctx.label.name + ".share")
    _bundle(ctx, [pack[AelPackInfo] for pack in ctx.attr.packs], share)
    out = ctx.actions.declare_directory(ctx.label.name)
    places = {"bin": ctx.files._commands, "libexec/ael": ctx.files._helpers}
    steps = ["mkdir -p {0}/share && cp -RL {1} {0}/share/ael".format(out.path, share.path)]
    for place, files in places.items():
        steps.append("mkdir -p {0}/{1} && cp -L {2} {0}/{1}".format(out.path, place, " ".join([file.path for file in files])))
    ctx.actions.run_shell(
        command = " && ".join(steps),
        inputs = [share] + ctx.files._commands + ctx.files._helpers,
        outputs = [out],
        mnemonic = "AelInstallation",
    )
    return [DefaultInfo(files = depset([out]), runfiles = ctx.runfiles([out]))]

ael_installation = rule(
    doc = "A folder like that of `make install`, with only these packs in its bundled registry.",
    implementation = _installation_impl,
    attrs = _SIGNING | {
        "packs": attr.label_list(providers = [AelPackInfo]),
        "_commands": attr.label(default = "//:commands"),
        "_helpers": attr.label(default = "//:helpers"),
    },
)
