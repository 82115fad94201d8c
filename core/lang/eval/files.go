package eval

import (
	"errors"
	"slices"
	"strings"

	"github.com/ael-lang/ael/core/lang/check"
	"github.com/ael-lang/ael/core/lang/folder"
	"github.com/ael-lang/ael/core/lang/library"
	"github.com/ael-lang/ael/core/lang/types"
	"github.com/ael-lang/ael/core/lang/value"
	"github.com/ael-lang/ael/schemas/run"
)

// A folder's value is a text: the name of its grant, and then the path of each
// sub, after a byte that no path holds. So it keeps no descriptor open.
const subSeparator = "\x00"

func (t *thread) folderMethod(x *check.Operation, args []value.Value) value.Value {
	steps := strings.Split(args[0].Text(), subSeparator)
	f, err := t.host.Folder(steps[0])
	throwIf(err)
	for _, step := range steps[1:] {
		t.Tick()
		f, err = f.Sub(step)
		throwIf(err)
		defer f.Close()
	}
	name, most := args[1].Text(), min(x.Type.Capacity, t.Budget())
	switch strings.TrimPrefix(x.Name, "folder.") {
	case "read_text":
		return t.fileData(f.ReadText(name, most))
	case "read_bytes":
		return t.fileData(f.ReadBytes(name, most))
	case "read_lines":
		return t.readLines(f, name, most)
	case "list":
		names, err := f.List(name, most)
		throwIf(err)
		return t.Texts(len(names), len(strings.Join(names, "")), slices.Values(names))
	case "stat":
		return t.stat(f, name)
	case "sub":
		sub, err := f.Sub(name)
		throwIf(err)
		sub.Close()
		return t.Text(args[0].Text() + subSeparator + name)
	case "write":
		throwIf(f.Write(name, args[2].Text()))
	case "append":
		throwIf(f.Append(name, args[2].Text()))
	case "remove":
		throwIf(f.Remove(name))
	}
	t.host.Changed()
	return value.Value{}
}

func throwIf(err error) {
	if err == nil {
		return
	}
	refused, ok := errors.AsType[*folder.Error](err)
	if !ok {
		panic(run.AsProblem(err, run.Failed))
	}
	problem := &run.Problem{Outcome: run.Outcome(refused.Case), Message: refused.Message, Hint: refused.Hint}
	switch refused.Case {
	case folder.NotFound:
		problem.Outcome = run.Failed
	case folder.Limit:
		problem.Limit = "capacity"
	}
	panic(&failure{Problem: problem, name: string(refused.Case)})
}

func (t *thread) fileData(data []byte, err error) value.Value {
	throwIf(err)
	t.Charge(len(data))
	return value.TextOf(data)
}

func (t *thread) readLines(f *folder.Folder, name string, most int) value.Value {
	data, err := f.ReadLines(name, most, t.Budget())
	throwIf(err)
	text := value.TextOf(data).Text()
	return t.Texts(strings.Count(text, "\n")+1, len(text), library.Lines(text))
}

func (t *thread) stat(f *folder.Folder, name string) value.Value {
	info, err := f.Stat(name)
	throwIf(err)
	record, fields := t.Record(types.StatType.Cells())
	copy(fields, []value.Value{
		t.Text(strings.ToValidUTF8(info.Name(), "?")), value.Int(info.Size()), value.Bool(info.IsDir()), value.Int(info.ModTime().Unix()),
	})
	return record
}
