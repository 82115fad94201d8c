package runtimes

import (
	"path/filepath"
	"testing"

	"github.com/ael-lang/ael/e2e/rig"
	"github.com/ael-lang/ael/schemas/sdk/conformance"
)

func TestBundledPacksConform(t *testing.T) {
	t.Parallel()
	for pack, runtime := range map[string]string{
		"process": "sh", "terminal": "sh", "shell": "sh", "python": "python3", "javascript": "node", "jvm": "javac", "dotnet": "dotnet",
	} {
		t.Run(pack, func(t *testing.T) {
			t.Parallel()
			rig.Need(t, runtime)
			sample, err := conformance.FindSample(filepath.Join(rig.Checkout(), "plugins", "execution", pack))
			if pack == "dotnet" {
				sample, err = conformance.Sample{Program: dotnetProgram(t)}, nil
			}
			if err != nil {
				t.Fatal(err)
			}
			p := rig.New(t, map[string]string{"ael.cue": ""}, "execution/"+pack)
			for _, result := range conformance.Run(t.Context(), installedProgram(t, p), sample) {
				if result.Err != nil {
					t.Errorf("%s: %v", result.Name, result.Err)
				}
			}
		})
	}
}

func TestConformanceFindsACarelessPack(t *testing.T) {
	t.Parallel()
	sample := conformance.Sample{Options: `{"act": "careless"}`}
	results := conformance.Run(t.Context(), testBinary(t), sample)
	if len(results) < 8 || results[0].Err != nil {
		t.Fatalf("got %v", results)
	}
	for _, result := range results[1:] {
		if result.Err == nil {
			t.Errorf("it passed %q", result.Name)
		}
	}
}
