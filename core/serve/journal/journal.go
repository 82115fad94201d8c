// Package journal records a finished run with one appended line, and no lock,
// disk sync or database. The records package takes the lines in later.
package journal

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"

	"github.com/ael-lang/ael/core/home"
	"github.com/ael-lang/ael/schemas/run"
)

const (
	format = 1
	// When nothing takes the lines in, the oldest go: about 100,000 are kept.
	sealAt     = 2 << 20
	mostSealed = 10

	current      = "journal"
	sealedPrefix = "journal-"
)

// A Journal is the folder that holds one project's records.
type Journal string

// Of returns the journal of the project in this folder.
func Of(projectDir string) Journal {
	sum := sha256.Sum256([]byte(projectDir))
	return Journal(filepath.Join(home.State(), "runs", hex.EncodeToString(sum[:8])))
}

// Path names a file in the folder.
func (j Journal) Path(name string) string { return filepath.Join(string(j), name) }

type line struct {
	Format int        `json:"format"`
	Run    run.Record `json:"run"`
}

// A Writer appends to a journal, and keeps its file open until Close.
type Writer struct {
	Journal Journal
	mutex   sync.Mutex
	file    *os.File
	opened  fs.FileInfo
}

// Append adds records, without their envelopes.
func (w *Writer) Append(records ...run.Record) error {
	text := bytes.NewBuffer(make([]byte, 0, 320*len(records)))
	for _, record := range records {
		record.Envelope = nil
		text.WriteByte('\n') // In front, it also ends a line that a full disk cut short.
		if err := json.MarshalWrite(text, line{Format: format, Run: record}); err != nil {
			return err
		}
	}
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if runtime.GOOS == "windows" {
		defer w.Close() // There a file that is open cannot be sealed.
	}
	for ; ; w.Close() {
		if err := w.write(text.Bytes()); err != nil {
			w.Close()
			return err
		}
		// If the file has been sealed, it may have been read before this line
		// reached it. A second copy does no harm.
		now, err := os.Stat(w.file.Name())
		switch {
		case errors.Is(err, fs.ErrNotExist), err == nil && !os.SameFile(w.opened, now):
		case err == nil && now.Size() > sealAt:
			w.Close()
			return w.Journal.dropOldest()
		default:
			return err
		}
	}
}

func (w *Writer) write(text []byte) (err error) {
	if w.file == nil {
		if err := os.MkdirAll(string(w.Journal), 0o700); err != nil {
			return err
		}
		if w.file, err = os.OpenFile(w.Journal.Path(current), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600); err != nil {
			return err
		}
		if w.opened, err = w.file.Stat(); err != nil {
			return err
		}
	}
	_, err = w.file.Write(text)
	return err
}

// Close lets go of the file. It must not be called during an Append.
func (w *Writer) Close() {
	if w.file != nil {
		w.file.Close()
		w.file = nil
	}
}

func (j Journal) dropOldest() error {
	sealed, err := j.seal()
	for _, path := range sealed[:max(0, len(sealed)-mostSealed)] {
		os.Remove(path)
	}
	return err
}

// seal sets the current file aside, and lists all that are, oldest first.
func (j Journal) seal() ([]string, error) {
	// There may be no file, and Windows cannot move one that is open. The next try gets it.
	_ = os.Rename(j.Path(current), j.Path(sealedPrefix+uuid.Must(uuid.NewV7()).String()))
	entries, err := os.ReadDir(string(j))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var sealed []string
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), sealedPrefix) {
			sealed = append(sealed, j.Path(entry.Name()))
		}
	}
	return sealed, err
}

// Take gives keep every record appended so far, in batches, and forgets each
// batch that it has kept. A record may come more than once.
func (j Journal) Take(keep func([]run.Record) error) error {
	sealed, err := j.seal()
	if err != nil {
		return err
	}
	for _, path := range sealed {
		records, err := read(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue // Another process has kept it.
		}
		if err == nil {
			err = keep(records)
		}
		if err != nil {
			return err
		}
		os.Remove(path)
	}
	return nil
}

func read(path string) ([]run.Record, error) {
	text, err := os.ReadFile(path)
	var records []run.Record
	for each := range bytes.Lines(text) {
		var decoded line
		whole := json.Unmarshal(each, &decoded) == nil
		if decoded.Format > format {
			return nil, NewerFormat(path, decoded.Format, format)
		}
		if whole {
			records = append(records, decoded.Run)
		}
	}
	return records, err
}

// NewerFormat refuses records that a later ael wrote.
func NewerFormat(path string, found, known int) error {
	return &run.Problem{
		Position: path,
		Message:  fmt.Sprintf("these run records are in format %d, and this ael knows format %d", found, known),
		Hint:     "use the newer ael, or give this one an AEL_HOME of its own",
	}
}
