#!/usr/bin/env bash
# Installs what the tests need, and runs every check. "make test" calls it.
#
# usage: tools/test.sh [STAGE...]
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/test-env.sh

# The same settings as "make build", so that each library is compiled once.
export CGO_ENABLED=0 GOFLAGS="-trimpath -buildvcs=false"
AEL_LEFT_OUT=$(mktemp)
export AEL_LEFT_OUT
trap 'rm -f "$AEL_LEFT_OUT"' EXIT

# leave_out WHAT HOW is a failure in CI.
leave_out() {
  [ -z "${CI:-}" ] || { echo "Cannot run $1: $2" >&2 && exit 1; }
  echo "$1: $2" >>"$AEL_LEFT_OUT"
}

generated_sums() {
  find . \( -name BUILD.bazel -o -name MODULE.bazel -o -name '*.pb.go' -o -name performance.svg \) -not -path './build/*' -exec cksum {} + | sort -k3
}

stage_generated() {
  local before
  before=$(generated_sums)
  tools/generate.sh
  diff <(echo "$before") <(generated_sums) || { echo "These were stale and are now current: commit them." >&2 && exit 1; }
  go mod tidy -diff
}

stage_lint() {
  go vet ./...
  command -v golangci-lint >/dev/null || { leave_out "the linter" "install golangci-lint v2, or micromamba" && return; }
  # Its cache keeps findings under absolute paths, so one shared with another checkout reports on that one's files.
  GOLANGCI_LINT_CACHE=$PWD/build/lint-cache golangci-lint run --timeout=15m ./...
}

stage_unit() {
  local packages
  packages=$(go list ./... | grep -vE '/e2e/|/tools/bazel$')
  if command -v "$(go env CC)" >/dev/null; then
    CGO_ENABLED=1 go test -race $packages
  else
    leave_out "the race detector" "install a C compiler"
    go test $packages
  fi
}

stage_e2e() {
  make --no-print-directory build
  go test -count=1 -timeout=20m ./e2e/...
}

stage_cross() {
  local platform
  for platform in linux/arm64 darwin/arm64 windows/amd64; do
    GOOS=${platform%/*} GOARCH=${platform#*/} go build ./core/... ./plugins/... ./registry/...
  done
}

stage_bazel() {
  if ! command -v micromamba >/dev/null || ! command -v apt-get >/dev/null || [ "$(id -u)" != 0 ]; then
    leave_out "the Bazel build" "run as root on Debian with micromamba, or run bazel test //... yourself"
    return
  fi
  source tools/bazel/ci-env.sh
  trap 'bazel shutdown' EXIT
  bazel test --noshow_progress //...
  local pack others
  for pack in plugins/*/*/pack.json; do
    pack=//${pack%/pack.json}
    others=$(bazel query --noshow_progress --noimplicit_deps "filter('^//(core|plugins)/|cuelang', deps($pack)) except $pack/...:*")
    [ -z "$others" ] || { echo "$pack depends on $others" >&2 && exit 1; }
  done
}

[ $# != 0 ] || set -- generated lint unit e2e cross bazel
for stage; do
  echo "== $stage (at $SECONDS s)"
  ("stage_$stage")
done
echo "== All passed, in $SECONDS s."
if [ -s "$AEL_LEFT_OUT" ]; then
  echo "Left out on this machine:"
  sort -u "$AEL_LEFT_OUT" | sed 's/^/  /'
fi
