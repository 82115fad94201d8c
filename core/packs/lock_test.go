package packs

import (
	"os"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/ael-lang/ael/schemas/run"
)

func readLockText(t *testing.T, text string) (*Lock, error) {
	dir := t.TempDir()
	if err := os.WriteFile(LockPath(dir), []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return ReadLock(dir)
}

const cleanLock = "{\n\"format\": 1,\n\"packs\": {\"execution/python\": {\"version\": \"0.1.0\", \"bundled\": true}}\n}\n"

func TestALockFileIsReadHoweverItWasSaved(t *testing.T) {
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(cleanLock)
	for _, text := range []string{cleanLock, "\ufeff" + cleanLock, strings.ReplaceAll(cleanLock, "\n", "\r\n\r\n"), wide} {
		if lock, err := readLockText(t, text); err != nil || lock.Packs["execution/python"] != (Locked{Version: "0.1.0", Bundled: true}) {
			t.Errorf("%q: %v, %v", text, lock, err)
		}
	}
}

func TestAFaultyLockFileNamesThePlaceAndTheNextStep(t *testing.T) {
	for text, want := range map[string]string{
		"":                             "ael.lock:1:1: it is not valid JSON",
		cleanLock[:20]:                 "ael.lock:3:",
		"{\n<<<<<<< HEAD\n":            "ael.lock:2:1: it has a merge conflict",
		`{"format": 2, "packs": []}`:   "format 2",
		`{"packs": {}}`:                `lacks "format"`,
		`{"format": 1, "pakcs": {}}`:   `ael.lock:1:15: there is no field "pakcs"`,
		`{"format": 1, "packs": 3}`:    `"packs" has the wrong type`,
		strings.Repeat(" ", maxText+1): "past the limit",
		`{"format": 1, "packs": {"a/b": {"version": "1.0.0", "digest": "sha256:../x", "signer": "x"}}}`: `the entry for "a/b"`,
	} {
		_, err := readLockText(t, text)
		if err == nil || !strings.Contains(err.Error(), want) || run.AsProblem(err, "").Hint == "" {
			t.Errorf("%.40q: want %q and a hint, got %v", text, want, err)
		}
	}
}

func TestALockFileReadsBackAsItWasWritten(t *testing.T) {
	dir, digest := t.TempDir(), rapid.StringMatching(`sha256:[0-9a-f]{64}`)
	entries := rapid.MapOfN(rapid.StringMatching(`[a-z]+/[a-z]+`), rapid.Custom(func(t *rapid.T) Locked {
		return Locked{Version: "1.0.0", Range: rapid.String().Draw(t, "range"), Digest: digest.Draw(t, "digest"), Signer: digest.Draw(t, "signer")}
	}), 0, 5)
	for seed := range 20 {
		written := &Lock{Format: Format, Packs: entries.Example(seed)}
		if err := written.Write(dir); err != nil {
			t.Fatal(err)
		}
		if read, err := ReadLock(dir); err != nil || !reflect.DeepEqual(read, written) {
			t.Fatalf("wrote %v, read %v: %v", written, read, err)
		}
	}
}
