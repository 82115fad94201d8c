package draft

import (
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/schemas/shape"
)

// render needs no imports or definitions, so its text can be added to the end of any ael.cue.
// Much of it comes from the program, whose words are always quoted or in a comment.
func (p *proposal) render(in *project.Project) string {
	var lines []string
	add := func(name, value string) {
		if value != `""` && value != "" {
			lines = append(lines, name+": "+value)
		}
	}
	path := func(absolute string) string { return quote(in.Relative(absolute)) }
	add("description", quote(p.Description))
	add("pack", quote(p.Pack))
	add("program", quote(p.programAsWritten(in)))
	add("module", quote(p.module))
	add("entry", quote(p.Entry))
	if p.Keywords {
		add("keywords", "true")
	}
	add("runtime: version", quote(p.Runtime.Version))
	add("runtime: path", quote(executableAsWritten(p.Runtime.Path, in)))
	add("runtime: flags", list(p.Runtime.Flags, quote))
	if p.Dir != in.Dir {
		add("dir", path(p.Dir))
	}
	add("input", typeText(p.Input))
	add("args", list(p.Args, argText))
	add("stdin: from", quote(p.Stdin.From))
	// Said outright, it keeps an argument such as jq's {id} from being taken for a placeholder.
	if p.Stdin.JSON && !p.Function && strings.Contains(list(p.Args, argText), "{") {
		add("stdin", `"json"`)
	}
	if p.Decode != "text" && p.Decode != "json" {
		add("decode", quote(p.Decode))
	}
	add("mediaType", quote(p.MediaType))
	add("result", typeText(p.Result))
	for _, field := range slices.Sorted(maps.Keys(p.Paths)) {
		add("paths: "+label(field), pathText(p.Paths[field], in))
	}
	add("permissions: read", list(p.Permissions.Read, path))

	var text strings.Builder
	for _, note := range p.notes {
		text.WriteString(comment(note))
	}
	return text.String() + "calls: " + label(p.Name) + ": " + block("{", lines, "}") + "\n"
}

func pathText(rule project.Path, in *project.Project) string {
	access := `"read"`
	if rule.Write {
		access = `"write"`
	}
	if rule.Overwrite {
		access += ", overwrite: true"
	}
	return fmt.Sprintf("{under: %s, access: %s}", quote(in.Relative(rule.Under)), access)
}

func (p *proposal) programAsWritten(in *project.Project) string {
	if p.Pack == executables {
		return executableAsWritten(p.Program, in)
	}
	return in.Relative(p.Program)
}

// executableAsWritten keeps a file in the project's folder from being looked up on PATH.
func executableAsWritten(path string, in *project.Project) string {
	if filepath.Dir(path) == in.Dir {
		return "./" + in.Relative(path)
	}
	return in.Relative(path)
}

func argText(arg project.Arg) string {
	parts := make([]string, len(arg.Parts))
	for i, part := range arg.Parts {
		if parts[i] = quote(part.Text); part.From != "" {
			parts[i] = "{from: " + quote(part.From) + "}"
		}
	}
	text := "{join: [" + strings.Join(parts, ", ") + "]}"
	if len(parts) == 1 && (arg.Flag == "" || arg.Parts[0].From != "") {
		text = parts[0]
	}
	if arg.Flag == "" {
		return text
	}
	if arg.Once {
		text = strings.TrimSuffix(text, "}") + ", once: true}"
	}
	return "{flag: " + quote(arg.Flag) + ", " + text[1:]
}

func typeText(s *shape.Shape) string {
	if s == nil {
		return ""
	}
	var options []string
	for _, value := range s.Enum {
		options = append(options, string(value))
	}
	for _, option := range s.Options {
		options = append(options, typeText(option))
	}
	if len(options) > 0 {
		return strings.Join(options, " | ")
	}
	text := string(s.Kind)
	switch s.Kind {
	case shape.Record:
		return recordText(s)
	case shape.List:
		return listText(s)
	case shape.Text:
		text = "string"
	case shape.Null, shape.Bool, shape.Int, shape.Number, shape.Bytes:
	default:
		return "_"
	}
	for _, pattern := range s.Patterns {
		text += " & " + pattern.String()
	}
	for _, bound := range s.Bounds {
		if slices.Contains([]string{"<", "<=", ">", ">=", "!="}, bound.Op) {
			text += " & " + bound.Op + string(bound.Value)
		}
	}
	return text
}

func listText(s *shape.Shape) string {
	var elements []string
	for i := range max(len(s.Prefix), s.MinLength) {
		elements = append(elements, typeText(s.Element(i)))
	}
	if s.MaxLength == nil {
		rest := typeText(s.Items)
		if s.Items != nil && len(s.Items.Options) > 1 {
			rest = "(" + rest + ")"
		}
		elements = append(elements, "..."+strings.TrimPrefix(rest, "_"))
	}
	return "[" + strings.Join(elements, ", ") + "]"
}

func recordText(s *shape.Shape) string {
	var lines []string
	for _, field := range s.Fields {
		lines = append(lines, comment(field.Shape.Description)+fieldText(field))
	}
	for _, field := range s.PatternFields {
		lines = append(lines, "["+typeText(field.Key)+"]: "+typeText(field.Shape))
	}
	if rest := typeText(s.Rest); rest == "_" {
		lines = append(lines, "...")
	} else if rest != "" {
		lines = append(lines, "[string]: "+rest)
	}
	return block("{", lines, "}")
}

// fieldText leaves a default to the program if the type does not allow it.
func fieldText(field shape.Field) string {
	text := typeText(field.Shape)
	switch {
	case field.Default != nil && text != "_" && field.Shape.Accepts(compact(field.Default)):
		preset := string(compact(field.Default))
		if options := strings.Split(text, " | "); len(options) == len(field.Shape.Options) && slices.Contains(options, preset) {
			options[slices.Index(options, preset)] = "*" + preset
			return label(field.Name) + ": " + strings.Join(options, " | ")
		}
		return label(field.Name) + ": *" + preset + " | " + text
	case field.Optional || field.Default != nil:
		return label(field.Name) + "?: " + text
	}
	return label(field.Name) + ": " + text
}

func compact(value jsontext.Value) jsontext.Value {
	value = value.Clone()
	_ = value.Format() // It was read as JSON. This also spells out the escapes that CUE lacks.
	return value
}

// label quotes a name that CUE would take for a keyword, a helper or a type.
func label(name string) string {
	const reserved = " string bytes bool int float number null true false if for in let import package _ "
	if !regexp.MustCompile(`^[a-zA-Z]\w*$`).MatchString(name) || strings.Contains(reserved, " "+name+" ") {
		return quote(name)
	}
	return name
}

func quote(text string) string {
	quoted, _ := jsontext.AppendQuote(nil, text) // It replaces what is not UTF-8.
	return strings.ReplaceAll(string(quoted), "\ufeff", `\ufeff`)
}

// comment keeps a program's own words on one line, where they stay a comment.
func comment(text string) string {
	words := strings.FieldsFunc(strings.ToValidUTF8(text, "?"), func(r rune) bool { return r == ' ' || !unicode.IsGraphic(r) })
	if len(words) == 0 {
		return ""
	}
	return "// " + strings.Join(words, " ") + "\n"
}

func list[T any](items []T, text func(T) string) string {
	if len(items) == 0 {
		return ""
	}
	lines := make([]string, len(items))
	for i, item := range items {
		lines[i] = text(item)
	}
	return block("[", lines, "]")
}

// block puts what is short on one line.
func block(opening string, lines []string, closing string) string {
	const short = 60
	if line := strings.Join(lines, ", "); len(line) <= short && !strings.Contains(line, "\n") {
		return opening + line + closing
	}
	end := "\n"
	if opening == "[" {
		end = ",\n"
	}
	body := strings.TrimSuffix(strings.Join(lines, end)+end, "\n")
	return opening + "\n\t" + strings.ReplaceAll(body, "\n", "\n\t") + "\n" + closing
}
