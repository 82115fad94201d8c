package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/term"

	"github.com/ael-lang/ael/core/packs"
	"github.com/ael-lang/ael/core/packs/install"
	"github.com/ael-lang/ael/sign/keyid"
)

const noPacks = "this project has no packs yet: find some with ael pack search"

func printChanges(changes []install.Change, err error) error {
	if err != nil {
		return err
	}
	if len(changes) == 0 {
		fmt.Fprintln(os.Stderr, noPacks)
	}
	for _, change := range changes {
		before, after := change.Before, change.After
		switch {
		case after.Version == "":
			fmt.Printf("removed %s %s\n", change.Name, before.Version)
		case before == after && after.Range != "":
			fmt.Printf("kept %s %s (%s; its range is %s)\n", change.Name, after.Version, origin(after), after.Range)
		case before == after:
			fmt.Printf("kept %s %s (%s)\n", change.Name, after.Version, origin(after))
		case before.Version == "" || before.Version == after.Version:
			fmt.Printf("added %s %s (%s)\n", change.Name, after.Version, origin(after))
		default:
			fmt.Printf("updated %s from %s to %s (%s)\n", change.Name, before.Version, after.Version, origin(after))
		}
	}
	return nil
}

// printStatuses prints the packs that are sound, and returns the others' problems.
func printStatuses(statuses []install.Status, err error, printSound func(install.Status)) error {
	if len(statuses) == 0 && err == nil {
		fmt.Fprintln(os.Stderr, noPacks)
	}
	problems := []error{err}
	for _, status := range statuses {
		if status.Err == nil {
			printSound(status)
		}
		problems = append(problems, status.Err)
	}
	return errors.Join(problems...)
}

func origin(locked packs.Locked) string {
	if locked.Bundled {
		return "bundled, signed"
	}
	return "signed by " + keyid.Short(locked.Signer)
}

func printJSON(value any) error {
	return json.MarshalEncode(jsontext.NewEncoder(os.Stdout, jsontext.WithIndent("  ")), value)
}

// printTable blanks control characters, since cells may come from a registry.
func printTable[Row any](rows []Row, cells func(Row) []string) error {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		line := cells(row)
		for i, cell := range line {
			line[i] = strings.Join(strings.FieldsFunc(cell, unicode.IsControl), " ")
		}
		fmt.Fprintln(table, strings.Join(line, "\t"))
	}
	return table.Flush()
}

// progressBar draws downloads on a terminal, and is nil elsewhere.
func progressBar() install.Progress {
	if !term.IsTerminal(int(os.Stderr.Fd())) {
		return nil
	}
	return func(name string, size int64) io.WriteCloser {
		display := mpb.New(mpb.WithOutput(os.Stderr), mpb.WithWidth(40))
		return bar{display, display.AddBar(size,
			mpb.PrependDecorators(decor.Name(name+" ")),
			mpb.AppendDecorators(decor.Counters(decor.SizeB1024(0), "% .1f / % .1f")))}
	}
}

type bar struct {
	display *mpb.Progress
	*mpb.Bar
}

func (b bar) Write(data []byte) (int, error) {
	b.IncrBy(len(data))
	return len(data), nil
}

func (b bar) Close() error {
	b.Abort(false) // This does nothing to a bar that is complete.
	b.display.Wait()
	return nil
}
