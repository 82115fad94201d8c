package main

import (
	_ "embed"
	"slices"
	"strconv"
	"strings"

	"github.com/ael-lang/ael/schemas/sdk"
)

var (
	//go:embed warm_imports.py
	importsSource string
	//go:embed warm_pages.py
	pagesSource string
	//go:embed warm_template.py
	templateSource string
	//go:embed warm.py
	warmSource string
)

// waiting is nil where the adapter could not run the program just as Python would.
func waiting(d sdk.Declaration, version, module string) *sdk.Waiting {
	minor, _, _ := strings.Cut(strings.TrimPrefix(version, "3."), ".")
	number, _ := strconv.Atoi(minor)
	hasAuditHooks := strings.HasPrefix(version, "3.") && number >= 8
	plainSource := module != "" || strings.HasSuffix(d.Program, ".py") && !slices.Contains(d.Flags, "-x")
	// With these among its flags, Python runs something else first.
	runsOther := slices.ContainsFunc(d.Flags, func(flag string) bool {
		return !strings.HasPrefix(flag, "-W") && !strings.HasPrefix(flag, "-X") && strings.HasPrefix(flag, "-") && strings.ContainsAny(flag, "cmi")
	})
	if !hasAuditHooks || !plainSource || runsOther {
		return nil
	}
	adapter, entry := strings.Join([]string{importsSource, pagesSource, templateSource, warmSource}, "\n\n"), ""
	if d.Entry != "" {
		entry = entrySource
	}
	return &sdk.Waiting{
		Args:    slices.Concat([]string{"-u", "-B"}, d.Flags, []string{"-c", adapter, d.Program, module, d.Entry, entry, sdk.TempFolder, sdk.HomeFolder}),
		Adapter: adapter, Forks: true,
	}
}
