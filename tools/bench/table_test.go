package bench

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

// A row is one line of the table.
type row struct {
	name, ours, baseline, ratio, target, verdict string
}

var table []row

func TestMain(m *testing.M) {
	// Node would spend tens of milliseconds on these at each start, in the baselines alone.
	os.Unsetenv("NODE_EXTRA_CA_CERTS")
	code := m.Run()
	if len(table) > 0 {
		fmt.Println("\n| Row | ael | Baseline | Ratio | Target | |\n|---|---|---|---|---|---|")
	}
	for _, r := range table {
		fmt.Printf("| %s |\n", strings.Join([]string{r.name, r.ours, r.baseline, r.ratio, r.target, r.verdict}, " | "))
	}
	os.Exit(code)
}

func verdict(met bool) string {
	if met {
		return "met"
	}
	return "**missed**"
}

// atMost adds a row whose ratio should not pass the target. A target of zero is none.
func atMost(name, ours, baseline string, ratio, target float64) {
	r := row{name: name, ours: ours, baseline: baseline, ratio: fmt.Sprintf("%.3g", ratio)}
	if target > 0 {
		r.target, r.verdict = fmt.Sprintf("≤ %.3g", target), verdict(ratio <= target)
	}
	table = append(table, r)
}

// atLeast adds a row whose ratio should reach the target.
func atLeast(name, ours, baseline string, ratio, target float64) {
	table = append(table, row{name, ours, baseline, fmt.Sprintf("%.3g", ratio), fmt.Sprintf("≥ %.3g", target), verdict(ratio >= target)})
}

// memoryUnder adds a row for an amount of memory, in bytes. A target of zero is none.
func memoryUnder(name string, used, target int64) {
	r := row{name: name, ours: megabytes(used)}
	if target > 0 {
		r.target, r.verdict = "< "+megabytes(target), verdict(used < target)
	}
	table = append(table, r)
}

func megabytes(bytes int64) string { return fmt.Sprintf("%.1f MB", float64(bytes)/1e6) }

// notMeasured adds a row that says what is missing.
func notMeasured(name, why string) {
	table = append(table, row{name: name, ours: "not measured: " + why})
}
