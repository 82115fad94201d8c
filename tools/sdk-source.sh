#!/usr/bin/env bash
# Writes the source that a pack's author needs, as a Go module, into the folder
# given. "ael pack new" copies it, since this module is not published.
set -euo pipefail
out=$1
cd "$(dirname "$0")/.."

list() {
  for system in linux darwin windows; do
    GOOS=$system CGO_ENABLED=0 "${GO:-go}" list -deps -f "$1" ./schemas/sdk
  done | sort -u
}

rm -rf "$out"
for package in $(list '{{with .Module}}{{if .Main}}{{$.ImportPath}}{{end}}{{end}}'); do
  folder=${package#github.com/ael-lang/ael/}
  mkdir -p "$out/$folder"
  find "$folder" -maxdepth 1 -type f ! -name '*_test.go' ! -name '*.bazel' -exec cp {} "$out/$folder" \;
done
cp go.sum "$out"
requirements=$(list '{{with .Module}}{{if not .Main}}{{printf "\t%s %s" .Path .Version}}{{end}}{{end}}')
printf '%s\n\n%s\n\nrequire (\n%s\n)\n' "$(grep '^module ' go.mod)" "$(grep '^go ' go.mod)" "$requirements" >"$out/go.mod"
