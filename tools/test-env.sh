# Source this in bash: it installs the programs that the tests need, where it
# can, and puts them on PATH. A test whose program is still missing fails in
# CI, and is listed as left out elsewhere.
export AEL_TEST_TOOLS=${AEL_TEST_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/ael-test}
mkdir -p "$AEL_TEST_TOOLS/bin"
export PATH=$AEL_TEST_TOOLS/bin:$PATH

# from_debian PACKAGE... needs root.
from_debian() {
  [ "$(id -u)" = 0 ] && command -v apt-get >/dev/null || return 0
  local package missing=()
  for package; do
    dpkg-query -Wf '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing+=("$package")
  done
  [ ${#missing[@]} != 0 ] || return 0
  echo "Installing ${missing[*]}"
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=300 install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# from_conda PACKAGE=VERSION [NAME[=PATH]]... needs micromamba. The package goes
# into $AEL_TEST_TOOLS/PACKAGE-VERSION, and only the named programs go on PATH.
from_conda() {
  local spec=$1 prefix=$AEL_TEST_TOOLS/${1/=/-} program
  shift
  if [ ! -s "$prefix/conda-meta/history" ]; then
    command -v micromamba >/dev/null || return 0
    echo "Installing $spec"
    rm -rf "$prefix"
    micromamba create -q -y -p "$prefix" -c conda-forge "$spec" >/dev/null
  fi
  for program; do
    [[ $program == *=* ]] || program=$program=bin/$program
    ln -sfn "$prefix/${program#*=}" "$AEL_TEST_TOOLS/bin/${program%%=*}"
  done
}

# from_npm PACKAGE@VERSION... go into $AEL_TEST_TOOLS/npm/node_modules.
from_npm() {
  command -v npm >/dev/null || return 0
  local spec missing=()
  for spec; do
    grep -qs "\"version\": \"${spec##*@}\"" "$AEL_TEST_TOOLS/npm/node_modules/${spec%@*}/package.json" || missing+=("$spec")
  done
  [ ${#missing[@]} != 0 ] || return 0
  echo "Installing ${missing[*]}"
  npm install --silent --no-audit --no-fund --ignore-scripts --save-exact --prefix "$AEL_TEST_TOOLS/npm" "${missing[@]}"
}

# Building and checking
from_debian gcc libc6-dev unzip
from_conda golangci-lint=2.12.2 golangci-lint

# Runtimes
from_debian python3 python3-pandas python3-venv zsh mksh
command -v node >/dev/null || from_debian nodejs
command -v javac >/dev/null || from_debian default-jdk-headless
from_conda dotnet-sdk=10 dotnet=lib/dotnet/dotnet

# The sandbox
from_debian qemu-system-x86 cpio openssl
# These are unpacked, not installed: they are booted only in a virtual machine.
if [ ! -d "$AEL_TEST_TOOLS/kernels" ] && [ "$(id -u)" = 0 ] && grep -qs bookworm /etc/os-release && [ "$(uname -m)" = x86_64 ]; then (
  set -e
  cd "$(mktemp -d)" && trap 'rm -rf "$PWD"' EXIT
  apt-get update -qq
  apt-get download -qq $(apt-cache depends linux-image-6.12-cloud-amd64 linux-image-cloud-amd64 | awk '/Depends: linux-image/ {print $2}') 2>/dev/null
  mkdir kernels
  for package in *.deb; do dpkg --fsys-tarfile "$package" | tar -x -C kernels ./boot; done
  mv kernels "$AEL_TEST_TOOLS"
) fi

# Packs and registries
from_debian ruby docker-registry bubblewrap
from_conda cosign=3.0.4 cosign
from_conda oras=1.2.3 oras
from_conda crane=0.21.6 crane

# Channels and workers
from_debian curl chromium fonts-dejavu-core
from_conda grpcurl=1.9.3 grpcurl
from_conda nodejs=24.16.0 node24=bin/node
from_npm @modelcontextprotocol/sdk@1.32.3 @modelcontextprotocol/conformance@0.1.16 playwright-core@1.66.1

# Examples and terminals
from_debian git jq pandoc sqlite3
from_npm prettier@3.10.3

# for_benchmarks installs the peers that "make bench" measures against.
for_benchmarks() {
  from_debian bubblewrap socat ripgrep time
  from_npm @anthropic-ai/sandbox-runtime@0.0.84
}
