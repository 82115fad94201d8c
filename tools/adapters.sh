#!/usr/bin/env bash
# Compiles the adapters of warm starts that packs carry. It needs a JDK of 17 or
# later and a .NET SDK, as tools/test-env.sh installs them.
set -euo pipefail
cd "$(dirname "$0")/../plugins/execution"

javac -source 17 -target 17 -Xlint:-options --add-exports java.base/sun.launcher=ALL-UNNAMED \
  --add-exports java.base/jdk.internal.vm.annotation=ALL-UNNAMED jvm/warm/AelWarm.java

# Against .NET Standard, so that every runtime can load it.
sdk=$(dotnet --list-sdks | sed -nE '$s|(.*) \[(.*)\]|\2/\1|p')
dotnet exec "$sdk/Roslyn/bincore/csc.dll" -nologo -noconfig -nostdlib -deterministic -optimize -target:library \
  -r:"$sdk/ref/netstandard.dll" -out:dotnet/warm/AelWarm.dll dotnet/warm/AelWarm.cs

# A test tells by these that a source has changed since it was compiled.
sha256sum jvm/warm/AelWarm.{java,class} dotnet/warm/AelWarm.{cs,dll} >adapters.sha256
