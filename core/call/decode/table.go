package decode

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/schemas/shape"
)

// A column is a header cell with the type that its cells take.
type column struct {
	name string
	// key is the name as JSON, with its colon.
	key   []byte
	field shape.Field
}

// table decodes CSV with a header row. Rows are numbered by the line they start on.
// Each repeats the header in JSON, so that has a bound of its own.
func table(output []byte, record *shape.Shape, most run.Size) (*Value, error) {
	if err := validText(output); err != nil {
		return nil, err
	}
	if record == nil {
		record = Untyped("csv").Items
	}
	record = record.Resolve()
	if err := validLineEnds(output, "row"); err != nil {
		return nil, err
	}
	separator := separatorOf(output, record)
	rows := openTable(output, separator)
	rows.csv.TrimLeadingSpace = isSpaced(output, separator)
	list := newList("row", 2*len(output))
	var columns []column
	for {
		cells, number, err := rows.next(len(columns))
		switch {
		case errors.Is(err, io.EOF):
			return list.endList(), nil
		case err == nil && columns == nil:
			columns, err = columnsOf(cells, number, record)
		case err == nil && run.Size(len(list.JSON)) > most:
			err = &run.Problem{
				Outcome: run.Limit, Limit: "output", Message: fmt.Sprintf("row %d: as JSON, the table is larger than %s", number, most),
				Hint: "have the program print less, or raise limits.output: the JSON may be four times that",
			}
		case err == nil:
			list.startElement(number)
			list.JSON, err = appendRow(list.JSON, cells, number, columns, separator)
		}
		if err != nil {
			return nil, err
		}
	}
}

// separatorOf picks the separator under which the header names most of the
// record's fields, and then has most columns.
func separatorOf(output []byte, record *shape.Shape) rune {
	best, bestScore := ',', []int{0, 1}
	for _, separator := range ",;\t|" {
		header, _, err := openTable(output, separator).next(0)
		if err != nil {
			continue
		}
		named := 0
		for _, cell := range header {
			if fieldNamed(record, strings.TrimSpace(cell)) != nil {
				named++
			}
		}
		if score := []int{named, len(header)}; slices.Compare(score, bestScore) > 0 {
			best, bestScore = separator, score
		}
	}
	return best
}

// isSpaced holds for a header such as "a, b, c", whose spaces belong to the separator.
func isSpaced(output []byte, separator rune) bool {
	rows := openTable(output, separator)
	rows.csv.LazyQuotes = true
	header, _, _ := rows.next(0)
	return separator != '\t' && len(header) > 1 && !slices.ContainsFunc(header[1:], func(cell string) bool { return !strings.HasPrefix(cell, " ") })
}

// fieldNamed lets a name's case differ, if only one field is then meant.
func fieldNamed(record *shape.Shape, name string) (found *shape.Field) {
	if exact := record.Field(name); exact != nil {
		return exact
	}
	for i := range record.Fields {
		if strings.EqualFold(record.Fields[i].Name, name) {
			if found != nil {
				return nil
			}
			found = &record.Fields[i]
		}
	}
	return found
}

type rowReader struct{ csv *csv.Reader }

func openTable(output []byte, separator rune) rowReader {
	// Spreadsheets may name the separator on a line of its own. Its newline stays, for the numbering.
	if line, _, _ := bytes.Cut(output, []byte{'\n'}); len(bytes.TrimRight(line, "\r")) == len("sep=;") && bytes.HasPrefix(line, []byte("sep=")) {
		output = output[len(line):]
	}
	reader := csv.NewReader(bytes.NewReader(output))
	reader.Comma, reader.FieldsPerRecord, reader.ReuseRecord = separator, -1, true
	return rowReader{reader}
}

// next skips empty rows. In a table of one column, "" is a value.
func (r rowReader) next(columns int) (cells []string, number int, err error) {
	for {
		cells, err = r.csv.Read()
		if parse, ok := errors.AsType[*csv.ParseError](err); ok {
			return nil, 0, run.Problemf(run.BadOutput, "row %d, column %d: %v", parse.StartLine, len(cells)+1, parse.Err).
				Hintf(`a cell that holds a quote must be quoted whole, with that quote doubled`)
		}
		if err != nil {
			return nil, 0, err
		}
		if slices.ContainsFunc(cells, filled) || columns == 1 && cells[0] == "" && len(cells) == 1 {
			number, _ = r.csv.FieldPos(0)
			return cells, number, nil
		}
	}
}

func filled(cell string) bool { return strings.TrimSpace(cell) != "" }

func columnsOf(header []string, number int, record *shape.Shape) ([]column, error) {
	columns, seen := make([]column, len(header)), map[string]bool{}
	for i, cell := range header {
		name := strings.TrimSpace(cell)
		if field := fieldNamed(record, name); field != nil && !slices.ContainsFunc(header, func(other string) bool { return strings.TrimSpace(other) == field.Name }) {
			name = field.Name
		}
		if seen[name] && name != "" {
			return nil, run.Problemf(run.BadOutput, "row %d, column %d: the header has %q twice", number, i+1, name).
				Hintf("have the program give each column its own name")
		}
		seen[name] = true
		key, _ := jsontext.AppendQuote(nil, name)
		columns[i] = column{name: name, key: append(key, ':'), field: shape.Field{Shape: record.Rest}}
		if field := record.Field(name); field != nil {
			columns[i].field = *field
		}
	}
	for _, field := range record.Fields {
		if !seen[field.Name] && field.Required() {
			return nil, run.Problemf(run.BadOutput, "row %d: the header has no column %q: %s", number, field.Name, Excerpt([]byte(strings.Join(header, ",")))).
				Hintf("the first row must name the result's fields; have the program print a header, with nothing above it")
		}
	}
	return columns, nil
}

func appendRow(to []byte, cells []string, number int, columns []column, separator rune) ([]byte, error) {
	to = append(to, '{')
	for i := range max(len(cells), len(columns)) {
		switch {
		case i >= len(columns) || columns[i].name == "":
			if i < len(cells) && filled(cells[i]) {
				return nil, run.Problemf(run.BadOutput, "row %d, column %d: %s has no header above it", number, i+1, Excerpt([]byte(cells[i]))).
					Hintf("name every column in the header, and quote cells that hold the separator")
			}
		case i >= len(cells):
			return nil, run.Problemf(run.BadOutput, "row %d, column %s: the row ends after %d of %d cells", number, columns[i].name, len(cells), len(columns)).
				Hintf("have the program print only the table, with a cell for each column")
		case separator == ';' && mayBeThousands(cells[i], columns[i].field.Shape):
			return nil, run.Problemf(run.BadOutput, "row %d, column %s: in a table with semicolons, the point in %s may mark thousands", number, columns[i].name, Excerpt([]byte(cells[i]))).
				Hintf("have the program print whole numbers with digits alone")
		default:
			to = appendCell(to, cells[i], columns[i])
		}
	}
	return append(bytes.TrimSuffix(to, []byte{','}), '}'), nil
}

// mayBeThousands holds for such as 12.000, which would pass for the int 12.
func mayBeThousands(cell string, as *shape.Shape) bool {
	whole, found := strings.CutSuffix(strings.TrimSpace(cell), ".000")
	return found && whole != "0" && as != nil && as.Resolve().Kind == shape.Int
}

// appendCell takes an empty cell as absent, or else null, where the type allows.
func appendCell(to []byte, cell string, c column) []byte {
	as := c.field.Shape
	empty := cell == "" || as != nil && as.Resolve().Kind != shape.Text && !filled(cell)
	switch {
	case empty && !c.field.Required() && (c.field.Optional || as.Resolve().Kind != shape.Text):
		return to
	case empty && nullable(as):
		return append(append(to, c.key...), "null,"...)
	}
	return append(typed(append(to, c.key...), cell, as), ',')
}

func nullable(as *shape.Shape) bool {
	return as != nil && as.Accepts([]byte("null"))
}
