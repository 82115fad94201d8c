// Package records keeps a project's runs in SQLite, for any number of processes at once.
//
// Ordinary runs arrive through the journal, in batches. A detached run is on
// disk before it starts. No input, token or secret is ever written.
package records

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"
	_ "modernc.org/sqlite" // The driver.

	"github.com/ael-lang/ael/core/serve"
	"github.com/ael-lang/ael/core/serve/journal"
	"github.com/ael-lang/ael/schemas/run"
)

const format = 1

// A run has two rows when this project is both its caller and its worker.
const schema = `
CREATE TABLE runs (
	id TEXT NOT NULL, channel TEXT NOT NULL, call TEXT NOT NULL, caller TEXT NOT NULL, tenant TEXT NOT NULL,
	worker TEXT NOT NULL, relayed TEXT NOT NULL, began INTEGER NOT NULL, outcome TEXT NOT NULL, elapsed REAL,
	process TEXT, cancel INTEGER, claimed INTEGER, key BLOB, request BLOB,
	PRIMARY KEY (id, channel)
) WITHOUT ROWID;
CREATE INDEX by_tenant ON runs (tenant, id);
CREATE INDEX unfinished ON runs (process) WHERE outcome = '';
CREATE UNIQUE INDEX by_key ON runs (key) WHERE key IS NOT NULL;
CREATE TABLE results (id TEXT NOT NULL, channel TEXT NOT NULL, ended INTEGER NOT NULL, envelope BLOB NOT NULL, UNIQUE (id, channel));
`

// Records implements [serve.Store]. It opens its database on first use.
type Records struct {
	folder journal.Journal
	keep   retention

	opening sync.Mutex
	reader  *sql.DB
	writer  *connection

	// writing is held for one transaction, which takes all that is pending.
	writing  sync.Mutex
	queueing sync.Mutex
	pending  []*change

	arriving sync.Mutex
	here     *presence
	leave    func()
	address  string
	// The rest belongs to Sync.
	takenIn   time.Time
	announced map[string]bool
}

var _ serve.Store = (*Records)(nil)

// Of returns the records of the project in this folder.
func Of(projectDir string) *Records {
	return &Records{folder: journal.Of(projectDir), keep: usualRetention, leave: func() {}}
}

// Close must come after the last use.
func (r *Records) Close() error {
	r.leave()
	if r.writer == nil {
		return nil
	}
	return errors.Join(r.pruneIfDue(), r.reader.Close(), r.writer.Close())
}

func (r *Records) open() error {
	r.opening.Lock()
	defer r.opening.Unlock()
	if r.writer != nil {
		return nil
	}
	path := r.folder.Path("runs.db")
	reader, writer := connect(path), connect(path)
	err := r.prepare(writer, path)
	var conn *sql.Conn
	if err == nil {
		conn, err = writer.Conn(context.Background())
	}
	if err != nil {
		reader.Close()
		writer.Close()
		return r.explain(err)
	}
	r.reader, r.writer = reader, &connection{db: writer, conn: conn, statements: map[string]*sql.Stmt{}}
	return nil
}

func connect(path string) *sql.DB {
	address := url.URL{
		Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"),
		RawQuery: "_pragma=busy_timeout(30000)&_pragma=journal_size_limit(8388608)",
	}
	db, _ := sql.Open("sqlite", address.String()) // It fails only for an unknown driver.
	db.SetMaxOpenConns(1)
	return db
}

// prepare takes turns with other processes, since SQLite will not wait to change its journal mode.
func (r *Records) prepare(db *sql.DB, path string) error {
	if err := os.MkdirAll(string(r.folder), 0o700); err != nil {
		return err
	}
	turn := flock.New(path + ".lock")
	if err := turn.Lock(); err != nil {
		return err
	}
	defer turn.Close()
	var found int
	err := db.QueryRow("PRAGMA user_version").Scan(&found)
	switch {
	case err != nil || found == format:
		return err
	case found > format:
		return journal.NewerFormat(path, found, format)
	}
	_, err = db.Exec(fmt.Sprintf("PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL; BEGIN; %s PRAGMA user_version = %d; COMMIT", schema, format))
	return err
}

func (r *Records) explain(err error) error {
	if _, explained := errors.AsType[*run.Problem](err); err == nil || explained || errors.Is(err, context.Canceled) {
		return err
	}
	return run.Problemf("", "cannot use the run records: %v", err).At(string(r.folder)).
		Hintf("make room there and let this user write; if the records are damaged, move the folder away")
}
