// Command chart draws the tables of docs/performance.md, so that the picture cannot differ from them.
package main

import (
	_ "embed"
	"fmt"
	"io"
	"log"
	"math"
	"os"
	"regexp"
	"strconv"
	"strings"
	"text/template"
)

// The axis is logarithmic: equal is where ael and its baseline cost the same, and decade is the width of a factor of ten.
const equal, decade, rowHeight, top = 660, 170, 18, 64

//go:embed chart.svg.tmpl
var drawing string

// timed matches a row with an upper bound on its ratio.
var timed = regexp.MustCompile(`(?m)^\| ([^|]+) \| [^|]+ \| ([^|:]+):[^|]+ \| ([0-9.]+) \| ≤ ([0-9.]+) \| ([^|]+) \|$`)

type bar struct {
	Name, Baseline, Ratio  string
	Y, Left, Width, Target int
	Met                    bool
}

type tick struct {
	X     int
	Label string
}

func position(ratio float64) int { return equal + int(math.Round(decade*math.Log10(ratio))) }

func barsOf(page string) (bars []bar) {
	for _, cells := range timed.FindAllStringSubmatch(page, -1) {
		if strings.HasPrefix(cells[1], "Memory") {
			continue
		}
		ratio, _ := strconv.ParseFloat(cells[3], 64) // The pattern has checked both.
		target, _ := strconv.ParseFloat(cells[4], 64)
		end := position(ratio)
		bars = append(bars, bar{
			Name: cells[1], Baseline: cells[2], Ratio: cells[3], Met: cells[5] == "met",
			Y: top + rowHeight*len(bars), Left: min(end, equal), Width: max(end-equal, equal-end, 1), Target: position(target),
		})
	}
	return bars
}

func draw(w io.Writer, bars []bar) error {
	var ticks []tick
	for _, ratio := range []float64{0.01, 0.03, 0.1, 0.3, 1, 3, 10} {
		ticks = append(ticks, tick{position(ratio), fmt.Sprintf("%g×", ratio)})
	}
	return template.Must(template.New("").Parse(drawing)).Execute(w, map[string]any{
		"Bars": bars, "Ticks": ticks, "Height": top + rowHeight*len(bars) + 8,
	})
}

func main() {
	page, err := io.ReadAll(os.Stdin)
	if err == nil {
		err = draw(os.Stdout, barsOf(string(page)))
	}
	if err != nil {
		log.Fatal(err)
	}
}
