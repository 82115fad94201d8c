// Package pack is the form that a pack takes in an OCI registry.
//
// A release is an index over platforms, whose annotations hold the pack's name
// and version. Each platform's manifest has the pack's [Manifest] as its config
// and the program, a bare file, as its one layer. Signatures of the index are
// attached to it as referrers, so one signature covers everything.
package pack

import (
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/ael-lang/ael/schemas/run"
)

// The media types of a pack. A new format gets a new number in them.
const (
	ArtifactType = artifactFamily + "1"
	ConfigType   = "application/vnd.ael.pack.config.v1+json"
	ProgramType  = "application/vnd.ael.pack.program.v1"

	artifactFamily = "application/vnd.ael.pack.v"
	kindAnnotation = "dev.ael.pack.kind"
)

// Limits on what a registry can make us read.
const (
	MaxProgramSize  = 1 << 30
	MaxDocumentSize = 1 << 20
	maxSignatures   = 100
)

// A Manifest says what a pack is.
type Manifest struct {
	Name        string `json:"name"`
	Version     string `json:"version,omitempty"`
	Kind        string `json:"kind"`
	Description string `json:"description,omitempty"`
	Protocol    int    `json:"protocol"`
	// Options is the CUE schema of the fields that the pack adds to a declaration.
	Options string `json:"options,omitempty"`
}

var namePattern = regexp.MustCompile(`^[a-z0-9]+([_-][a-z0-9]+)*(/[a-z0-9]+([._-][a-z0-9]+)*)+$`)

// CheckName refuses what is not a pack's name.
func CheckName(name string) error {
	if len(name) > 128 || !namePattern.MatchString(name) {
		return run.Problemf("", "%.150q is not a pack's name", name).
			Hintf("write the registry, a slash and the pack, in lower case, such as execution/python or acme/ruby")
	}
	return nil
}

// CheckVersion refuses what cannot be both a semantic version and an OCI tag.
func CheckVersion(version string) error {
	if parsed, err := semver.StrictNewVersion(version); err != nil || parsed.Metadata() != "" || len(version) > 128 {
		return run.Problemf("", "%.150q is not a pack's version", version).
			Hintf(`write three numbers, such as 1.0.0 or 1.1.0-rc.1, with no "v" and no "+"`)
	}
	return nil
}

// ThisPlatform is the operating system and processor that this program runs on.
const ThisPlatform = runtime.GOOS + "/" + runtime.GOARCH

var platformPattern = regexp.MustCompile(`^[a-z0-9]+/[a-z0-9]+$`)

// ParsePlatform reads a platform such as "linux/amd64".
func ParsePlatform(platform string) (*ocispec.Platform, error) {
	if !platformPattern.MatchString(platform) {
		return nil, run.Problemf("", "%q is not a platform", platform).Hintf("write it as linux/amd64 or darwin/arm64")
	}
	system, processor, _ := strings.Cut(platform, "/")
	return &ocispec.Platform{OS: system, Architecture: processor}, nil
}

func platformOf(manifest ocispec.Descriptor) string {
	if manifest.Platform == nil {
		return "unknown"
	}
	return manifest.Platform.OS + "/" + manifest.Platform.Architecture
}

func refuse(format string, args ...any) *run.Problem {
	return run.Problemf(run.Unavailable, format, args...)
}

// Versions picks the tags that are versions, newest first.
func Versions(tags []string) []*semver.Version {
	var versions []*semver.Version
	for _, tag := range tags {
		if CheckVersion(tag) == nil {
			versions = append(versions, semver.MustParse(tag))
		}
	}
	slices.SortFunc(versions, func(a, b *semver.Version) int { return b.Compare(a) })
	return versions
}
