package records

import (
	"context"
	"database/sql"
	"errors"
)

// A connection is the one that writes. It keeps its statements, since
// compiling one costs more than running it.
type connection struct {
	db         *sql.DB
	conn       *sql.Conn
	statements map[string]*sql.Stmt
	// syncs is what "PRAGMA synchronous" was last set to.
	syncs string
}

func (c *connection) Exec(query string, args ...any) (sql.Result, error) {
	statement := c.statements[query]
	if statement == nil {
		var err error
		if statement, err = c.conn.PrepareContext(context.Background(), query); err != nil {
			return nil, err
		}
		c.statements[query] = statement
	}
	return statement.Exec(args...)
}

func (c *connection) QueryRow(query string, args ...any) *sql.Row {
	return c.conn.QueryRowContext(context.Background(), query, args...)
}

func (c *connection) Close() error {
	for _, statement := range c.statements {
		statement.Close()
	}
	return errors.Join(c.conn.Close(), c.db.Close())
}

// A change waits for a transaction.
type change struct {
	apply func(*connection) error
	// durable makes it survive a power cut, and not only a killed process.
	durable bool
	done    bool
	err     error
}

// write commits a change together with all that came meanwhile, so that they share one disk sync.
func (r *Records) write(durable bool, apply func(*connection) error) error {
	if err := r.open(); err != nil {
		return err
	}
	mine := &change{apply: apply, durable: durable}
	r.queueing.Lock()
	r.pending = append(r.pending, mine)
	r.queueing.Unlock()

	r.writing.Lock()
	defer r.writing.Unlock()
	if !mine.done {
		r.queueing.Lock()
		batch := r.pending
		r.pending = nil
		r.queueing.Unlock()
		err := r.explain(r.writer.commit(batch))
		for _, each := range batch {
			each.done, each.err = true, err
		}
	}
	return mine.err
}

func (c *connection) commit(batch []*change) error {
	syncs := "NORMAL"
	for _, each := range batch {
		if each.durable {
			syncs = "FULL"
		}
	}
	if syncs != c.syncs {
		// A pragma acts as it is compiled, so it cannot be kept.
		if _, err := c.conn.ExecContext(context.Background(), "PRAGMA synchronous = "+syncs); err != nil {
			return err
		}
		c.syncs = syncs
	}
	_, err := c.Exec("BEGIN IMMEDIATE")
	for i := 0; err == nil && i < len(batch); i++ {
		err = batch[i].apply(c)
	}
	if err == nil {
		_, err = c.Exec("COMMIT")
	}
	if err != nil {
		_, _ = c.Exec("ROLLBACK") // Some errors have ended the transaction already.
	}
	return err
}
