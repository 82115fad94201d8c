#!/usr/bin/env bash
# Writes the files that are generated and committed: the protocols' Go code,
# the BUILD files, the list of Go modules in MODULE.bazel, and the chart of speed.
set -euo pipefail
cd "$(dirname "$0")/.."
export CGO_ENABLED=0

go tool -modfile=tools/tools.mod buf generate
go run ./tools/chart <docs/performance.md >docs/performance.svg
go tool gazelle -external=static

# Gazelle makes each new target public. In these folders the package's default must hold.
find core plugins -name BUILD.bazel -exec perl -ni -e 'print unless m{visibility:public}' {} +

# "bazel mod tidy" would do this, but it needs Bazel's registry.
modules=$(find . -name BUILD.bazel -not -path './build/*' -exec grep -ohE '"@[a-z0-9_]+//' {} + | tr -d '"@/' | grep -vx rules_go | LC_ALL=C sort -u)
head=$(sed '/^use_repo($/,$d' MODULE.bazel)
{
  printf '%s\nuse_repo(\n    go_deps,\n' "$head"
  printf '    "%s",\n' $modules
  echo ')'
} >MODULE.bazel
