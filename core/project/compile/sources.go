package compile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/build"
	cueerrors "cuelang.org/go/cue/errors"
	"cuelang.org/go/cue/literal"
	"cuelang.org/go/cue/parser"
	"cuelang.org/go/cue/token"

	"github.com/ael-lang/ael/core/home"
	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/schemas/shape"
)

const largestSource run.Size = 4 << 20

// Evaluate gives the value of a compiled project's sources.
func Evaluate(context *cue.Context, sources []project.Source) (cue.Value, error) {
	var files []*ast.File
	for _, source := range sources {
		file, _, err := parse(source.Path, source.Text)
		if err != nil {
			return cue.Value{}, err
		}
		files = append(files, file)
	}
	value := join(context, files)
	return value, value.Err()
}

// parse takes the include lists out of a file. They say which files there are
// to evaluate, so they are read before anything is evaluated.
func parse(name, text string) (file *ast.File, includes []ast.Expr, err error) {
	if file, err = parser.ParseFile(name, text, parser.ParseComments); err != nil {
		return nil, nil, err
	}
	file.Decls = slices.DeleteFunc(file.Decls, func(declaration ast.Decl) bool {
		field, ok := declaration.(*ast.Field)
		if !ok || labelName(field) != "include" {
			return false
		}
		includes = append(includes, field.Value)
		return true
	})
	return file, includes, nil
}

func labelName(field *ast.Field) string {
	name, _, _ := ast.LabelName(field.Label)
	return name
}

// join evaluates files as one package, whatever package each says it is in.
func join(context *cue.Context, files []*ast.File) cue.Value {
	instance := &build.Instance{PkgName: "ael", Files: files}
	for _, file := range files {
		// CUE reads the language's version, and the file's experiments, from its first position.
		own := &ast.Package{PackagePos: file.Pos(), Name: ast.NewIdent(instance.PkgName)}
		file.Decls = slices.DeleteFunc(file.Decls, func(declaration ast.Decl) bool {
			_, isPackage := declaration.(*ast.Package)
			return isPackage
		})
		file.Decls = slices.Insert(file.Decls, 0, ast.Decl(own))
	}
	return context.BuildInstance(instance)
}

func (c *compiler) readSources() []*ast.File {
	return c.readSource(filepath.Join(c.project.Dir, project.FileName), project.FileName)
}

// readSource returns a file and all that it includes, each only once.
func (c *compiler) readSource(path, wantedAt string) []*ast.File {
	if _, seen := c.project.MadeFrom[path]; seen {
		return nil
	}
	name := c.project.Relative(path)
	text, err := c.readText(path)
	if err != nil {
		if pathError, ok := errors.AsType[*fs.PathError](err); ok {
			err = pathError.Err
		}
		c.add(wantedAt, "cannot read %s: %v", name, err).hint("it must be a CUE file; paths start at the project's folder")
		return nil
	}
	c.project.Sources = append(c.project.Sources, project.Source{Path: path, Text: text})
	file, includes, err := parse(name, text)
	if err != nil {
		c.addSyntaxErrors(err)
		return nil
	}
	// Types are compiled by CUE's usual rules for closed records.
	if file.Pos().Experiment().ExplicitOpen {
		c.add(place(file.Pos()), "@experiment(explicitopen) is not supported").hint("remove it, and extend a definition by embedding it: {#A, b: int}")
	}
	files := []*ast.File{file}
	for _, list := range includes {
		files = append(files, c.readIncludes(list)...)
	}
	return files
}

const includeHint = `write the names out at the top level, as in include: ["types.cue"]`

func (c *compiler) readIncludes(expression ast.Expr) (files []*ast.File) {
	list, ok := expression.(*ast.ListLit)
	if !ok {
		c.add(place(expression.Pos()), "include: want a list of file names").hint(includeHint)
		return nil
	}
	for _, element := range list.Elts {
		var name string
		if text, ok := element.(*ast.BasicLit); ok && text.Kind == token.STRING {
			name, _ = literal.Unquote(text.Value)
		}
		if name == "" {
			c.add(place(element.Pos()), "include: want a file name in quotes").hint(includeHint)
			continue
		}
		files = append(files, c.readSource(c.absolute(name), place(element.Pos()))...)
	}
	return files
}

func (c *compiler) readText(path string) (string, error) {
	switch info, err := os.Stat(path); {
	case err != nil:
		return "", err
	case !info.Mode().IsRegular():
		return "", errors.New("it is not a regular file")
	case info.Size() > int64(largestSource):
		return "", fmt.Errorf("it is larger than %s", largestSource)
	}
	saved, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	c.project.MadeFrom[path] = project.Fingerprint(saved)
	text, err := io.ReadAll(home.Text(bytes.NewReader(saved)))
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text)), err
}

// absolute reads a path as ael.cue means it: from the project's folder, or from "~".
func (c *compiler) absolute(path string) string {
	if path = expandHome(path); filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(c.project.Dir, path)
}

func expandHome(path string) string {
	if path == "~" || strings.HasPrefix(path, "~/") {
		return filepath.Join(home.User(), path[1:])
	}
	return path
}

func (c *compiler) addSyntaxErrors(err error) {
	for _, each := range cueerrors.Errors(err) {
		format, args := each.Msg()
		found := c.add(place(each.Position()), format, args...)
		if strings.Contains(found.problem.Message, "UTF-8") || strings.Contains(found.problem.Message, "NUL") {
			found.hint("save the file as UTF-8")
			return
		}
		found.hint("check the quotes, commas and brackets here and just before; comments start with //")
	}
}

func (c *compiler) addCUEErrors(err error, files []*ast.File) {
	for _, each := range cueerrors.Errors(cueerrors.Sanitize(cueerrors.Promote(err, ""))) {
		var places []string
		for _, position := range cueerrors.Positions(each) {
			places = append(places, place(position))
		}
		if len(places) == 0 {
			places = []string{project.FileName}
		}
		found := c.add(places[0], "%s", cueerrors.String(each))
		switch format, args := each.Msg(); {
		case format == "reference %q not found":
			found.hint("%s", referenceHint(fmt.Sprint(args[0]), files))
		case len(places) > 1:
			found.hint("CUE merges all that is said of one field; make this agree with %s", strings.Join(places[1:], ", "))
		default:
			found.hint("correct the CUE here; the language is described at https://cuelang.org/docs")
		}
	}
}

// otherLanguages has CUE's words for the types that people bring along.
var otherLanguages = map[string]string{
	"str": "string", "text": "string", "integer": "int", "boolean": "bool", "double": "number",
	"any": "_", "object": "{...}", "dict": "{...}", "array": "[...]", "True": "true", "False": "false", "None": "null",
}

func referenceHint(name string, files []*ast.File) string {
	if word, ok := otherLanguages[name]; ok {
		return "in CUE that is written " + word
	}
	known := []string{"string", "bytes", "bool", "int", "float", "number"}
	for _, file := range files {
		for _, declaration := range file.Decls {
			if field, ok := declaration.(*ast.Field); ok {
				known = append(known, labelName(field))
			}
		}
	}
	if len(name) > 3 && shape.Nearest(name, known) != "" {
		return project.Suggest(name, known)
	}
	return "put text in quotes; a type or helper must be declared here or in an included file, and a package imported"
}

func place(position token.Pos) string {
	if !position.IsValid() {
		return project.FileName
	}
	return position.String()
}
