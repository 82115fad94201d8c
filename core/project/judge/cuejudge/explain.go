package cuejudge

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/errors"
	"cuelang.org/go/cue/format"

	"github.com/ael-lang/ael/schemas/shape"
)

// conflict finds the innermost part of a value that CUE refuses.
func conflict(path string, unified cue.Value) *shape.Mismatch {
	parts, err := unified.Fields(cue.Hidden(true))
	for err == nil && parts.Next() {
		selector, part := parts.Selector(), parts.Value()
		switch fault := part.Validate(); {
		case fault == nil:
		case selector.LabelType() == cue.IndexLabel:
			return conflict(shape.Index(path, selector.Index()), part)
		case selector.LabelType() == cue.StringLabel:
			return conflict(shape.Join(path, selector.Unquoted()), part)
		default:
			return failedCheck(path, part, fault)
		}
	}
	return explain(path, unified.Validate())
}

// failedCheck shows a hidden field, since "false is not true" would say nothing.
func failedCheck(path string, hidden cue.Value, fault error) *shape.Mismatch {
	mismatch := explain(path, fault)
	if text, err := format.Node(hidden.Source()); err == nil {
		lines := strings.Split(strings.TrimSpace(string(text)), "\n")
		for len(lines) > 1 && strings.HasPrefix(lines[0], "//") {
			lines = lines[1:]
		}
		check := strings.Join(strings.Fields(strings.Join(lines, " ")), " ")
		mismatch.Message = shape.Mismatchf(path, "fails the check %.300s: %s", check, cause(fault)).Message
	}
	return mismatch
}

func explain(path string, err error) *shape.Mismatch {
	mismatch := shape.Mismatchf(path, "%s", cause(err)).Hintf("change it, or the fields that it is checked against")
	for _, position := range errors.Positions(telling(err)) {
		if name := position.Filename(); name != dataFile && name != "" {
			return mismatch.Hintf("%s; the check is at %s:%d:%d", mismatch.Hint, filepath.Base(name), position.Line(), position.Column())
		}
	}
	return mismatch
}

// telling picks the error that says most. Of a union's errors, the least
// telling are those of options that the value was never meant for.
func telling(err error) errors.Error {
	dullness := func(each errors.Error) int {
		text, _ := each.Msg()
		return 1 + slices.IndexFunc([]string{"conflicting values %s and %s$", "field not allowed", "mismatched types", "empty disjunction"},
			func(dull string) bool { return strings.Contains(text+"$", dull) })
	}
	return slices.MinFunc(errors.Errors(err), func(a, b errors.Error) int { return dullness(a) - dullness(b) })
}

func cause(err error) string {
	text, args := telling(err).Msg()
	return fmt.Sprintf("%.300s", fmt.Sprintf(text, args...))
}
