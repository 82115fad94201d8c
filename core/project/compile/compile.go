// Package compile evaluates a project's CUE and checks what it declares.
//
// It reports every fault that can be found without running anything. It links
// CUE, so only ael-cue imports it.
//
// To add a top-level section, describe it in schemas/project.cue, give
// [project.Project] a field for it, and add its reader to sections.
package compile

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/cuecontext"

	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/core/project/cuetype"
	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/schemas/shape"
)

// sections are read in this order, so each may refer to those before it.
// A reader is called even if its section is not written.
var sections = []struct {
	name string
	read func(*compiler, node)
}{
	{"secrets", (*compiler).readSecrets},
	{"registries", (*compiler).readRegistries},
	{"workers", (*compiler).readWorkers},
	{"calls", (*compiler).readCalls},
	{"models", (*compiler).readModels},
	{"mcpServers", (*compiler).readServers},
	{"grants", (*compiler).readNodeGrants},
	{"toolchains", (*compiler).readToolchains},
	{"deployments", (*compiler).readDeployments},
	{"callers", (*compiler).readCallers},
	{"expose", (*compiler).readExpose},
	{"reports", (*compiler).readReports},
}

// PackOptions finds a pack's options.cue, and names the files whose change or
// appearance could change the answer.
type PackOptions func(projectDir, pack string) (schema string, found bool, consulted []string, err error)

type compiler struct {
	cue         *cue.Context
	schema      cue.Value
	project     *project.Project
	findOptions PackOptions
	packs       map[string]pack
	problems    []*run.Problem
	// faulty has the paths with a fault, so that one mistake is told once.
	faulty map[string]bool
	// componentFile is some .ael file of the project, once one is found.
	componentFile string
	// soundRegistries is set if no fault had been found when they were read.
	soundRegistries map[string]project.Registry
}

// Project compiles the project in dir, which has no links in it.
func Project(dir string, findOptions PackOptions) project.Compiled {
	c := &compiler{
		cue:         cuecontext.New(),
		project:     &project.Project{Dir: dir, MadeFrom: map[string]string{}},
		findOptions: findOptions,
		packs:       map[string]pack{},
		faulty:      map[string]bool{},
	}
	c.compile()
	if len(c.problems) > 0 {
		return project.Compiled{Problems: c.report(), Registries: c.soundRegistries}
	}
	return project.Compiled{Project: c.project}
}

func (c *compiler) compile() {
	files := c.readSources()
	if len(c.problems) > 0 {
		return
	}
	for _, file := range files {
		c.checkShadows(file)
	}
	root := node{c: c, value: join(c.cue, files)}
	if err := root.value.Validate(); err != nil {
		c.addCUEErrors(err, files)
		return
	}
	c.schema = loadSchema(c.cue)
	c.conformProject(root)
	c.readTypes(root)
	for _, section := range sections {
		section.read(c, root.get(section.name))
	}
	c.problems = append(c.problems, c.project.LiveFaults()...)
}

// readTypes leaves out a definition that is no type of data, such as a
// template for calls. It is a fault only where it is used as a type.
func (c *compiler) readTypes(root node) {
	c.project.Types = map[string]*shape.Shape{}
	fields, err := root.value.Fields(cue.Definitions(true))
	for err == nil && fields.Next() {
		if selector := fields.Selector(); selector.IsDefinition() {
			if compiled, err := cuetype.Compile(fields.Value()); err == nil {
				c.project.Types[strings.TrimPrefix(selector.String(), "#")] = compiled
			}
		}
	}
}

// report puts the problems in the order of the text, each with its line.
func (c *compiler) report() []*run.Problem {
	slices.SortStableFunc(c.problems, func(a, b *run.Problem) int {
		p, q := parsePosition(a.Position), parsePosition(b.Position)
		return cmp.Or(cmp.Compare(p.file, q.file), cmp.Compare(p.line, q.line), cmp.Compare(p.column, q.column))
	})
	lines := map[string][]string{}
	for _, source := range c.project.Sources {
		lines[c.project.Relative(source.Path)] = strings.Split(source.Text, "\n")
	}
	for _, problem := range c.problems {
		problem.Message = strings.ToValidUTF8(problem.Message, "?")
		if at := parsePosition(problem.Position); at.line > 0 && at.line <= len(lines[at.file]) {
			problem.Excerpt = excerpt(lines[at.file][at.line-1], at.column)
		}
	}
	return c.problems
}

type position struct {
	file         string
	line, column int
}

func parsePosition(text string) position {
	parts := strings.Split(text, ":")
	if len(parts) < 3 {
		return position{file: text}
	}
	line, _ := strconv.Atoi(parts[len(parts)-2])
	column, _ := strconv.Atoi(parts[len(parts)-1])
	return position{strings.Join(parts[:len(parts)-2], ":"), line, column}
}

// excerpt shows a line with a caret under a column, which counts bytes from 1.
func excerpt(line string, column int) string {
	const longest = 200
	if len(line) > longest || column < 1 || column > len(line)+1 {
		return ""
	}
	line = strings.ReplaceAll(line, "\t", " ")
	before := []rune(strings.TrimLeft(line[:column-1], " "))
	return strings.ToValidUTF8(strings.TrimSpace(line), "?") + "\n" + strings.Repeat(" ", len(before)) + "^"
}
