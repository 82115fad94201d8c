//go:build unix

// Package page runs the examples in a page of Markdown.
//
// Each page is run from top to bottom in one fresh folder. A fence such as
// "```cue file=ael.cue" writes that file. In a "```console" fence, bash runs
// each line that starts with "$ ", and the lines under it must appear in its
// output, in order, where "…" matches anything. "[exit N]" is its exit code.
// A command that ends in "&" runs until the page ends.
package page

import (
	"regexp"
	"strconv"
	"strings"
)

// A step writes a file, or runs a command.
type step struct {
	line       int
	file, text string
	command    string
	output     []string
	code       int
}

func stepsOf(page string) []*step {
	var steps []*step
	var fence, indent string
	var current *step
	console := false
	opening, exit := regexp.MustCompile("^( *)(```+)(\\S*)(?: +file=(\\S+))?"), regexp.MustCompile(`^\[exit (\d+)\]$`)
	for i, line := range strings.Split(page, "\n") {
		line = strings.TrimPrefix(line, indent)
		found := opening.FindStringSubmatch(line)
		switch {
		case fence == "" && found != nil:
			indent, fence, console, current = found[1], found[2], found[3] == "console", nil
			if found[4] != "" {
				current = &step{line: i + 1, file: found[4]}
				steps = append(steps, current)
			}
		case fence == "":
		case line == fence:
			fence, indent = "", ""
		case console && strings.HasPrefix(line, "$ "):
			current = &step{line: i + 1, command: line[2:]}
			steps = append(steps, current)
		case current == nil:
		case !console:
			current.text += line + "\n"
		case strings.HasSuffix(current.command, `\`):
			current.command += "\n" + line
		case exit.MatchString(line):
			current.code, _ = strconv.Atoi(exit.FindStringSubmatch(line)[1])
		case strings.TrimSpace(line) != "":
			current.output = append(current.output, strings.TrimSpace(line))
		}
	}
	return steps
}

// missing is the first wanted line that the output lacks, or "".
func (s *step) missing(output string) string {
	for _, line := range s.output {
		at := regexp.MustCompile(strings.ReplaceAll(regexp.QuoteMeta(line), "…", ".*?")).FindStringIndex(output)
		if at == nil {
			return line
		}
		output = output[at[1]:]
	}
	return ""
}
