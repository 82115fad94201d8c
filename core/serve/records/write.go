package records

import (
	"context"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/ael-lang/ael/core/serve"
	"github.com/ael-lang/ael/schemas/run"
)

const (
	columns = "id, channel, call, caller, tenant, worker, relayed, began, outcome, elapsed"
	// An outcome is final, except that what was unknown may become known.
	upsert = "INSERT INTO runs (" + columns + `, process) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
		ON CONFLICT (id, channel) DO UPDATE SET outcome = excluded.outcome, elapsed = excluded.elapsed
		WHERE excluded.outcome != '' AND outcome IN ('', 'unknown')`
	// keyLife is how long an idempotency key stands for its run.
	keyLife = 24 * time.Hour
)

func values(record *run.Record, more ...any) []any {
	return append([]any{
		record.ID, record.Channel, record.Call, record.Caller, record.Tenant, record.Worker, record.OnBehalfOf,
		record.Began.UnixMicro(), string(record.Outcome), record.ElapsedMS,
	}, more...)
}

// put writes runs. Those that are unfinished belong to the process.
func put(tx *connection, records []run.Record, process any) error {
	for i := range records {
		if _, err := tx.Exec(upsert, values(&records[i], process)...); err != nil {
			return err
		}
	}
	return nil
}

// Claim implements [serve.Store].
func (r *Records) Claim(ctx context.Context, claim serve.Claim) (earlier *serve.Claim, err error) {
	here, err := r.presence()
	if err == nil && claim.Again {
		err = r.catchUp(ctx)
	}
	if err != nil {
		return nil, err
	}
	err = r.write(claim.Durable, func(tx *connection) (err error) {
		if err := makeWay(tx, claim); err != nil {
			return err
		}
		added, err := tx.Exec("INSERT INTO runs ("+columns+`, process, claimed, key, request)
			VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING`,
			values(&claim.Record, here.name, claim.Durable, blob(claim.Key), blob(claim.Request))...)
		if err != nil {
			return err
		}
		if count, err := added.RowsAffected(); err != nil || count == 1 {
			return err
		}
		earlier, err = rival(tx, claim)
		return err
	})
	if err != nil {
		return nil, err
	}
	return earlier, nil
}

// makeWay clears an earlier claim that no longer stands against this one.
func makeWay(tx *connection, claim serve.Claim) (err error) {
	switch {
	case claim.Key != nil:
		_, err = tx.Exec("UPDATE runs SET key = NULL WHERE key = ? AND began < ? AND outcome != ''", claim.Key, ago(keyLife))
	case claim.Again:
		_, err = tx.Exec("DELETE FROM runs WHERE id = ? AND channel = ? AND request = ? AND outcome = 'unknown'", claim.Record.ID, claim.Record.Channel, claim.Request)
	}
	return err
}

// blob keeps a nil slice from being stored as an empty value.
func blob(data []byte) any {
	if data == nil {
		return nil
	}
	return data
}

func ago(d time.Duration) int64 { return time.Now().Add(-d).UnixMicro() }

// Finish implements [serve.Store].
func (r *Records) Finish(_ context.Context, record run.Record) error {
	envelope, err := json.Marshal(record.Envelope)
	if err != nil {
		return err
	}
	return r.write(false, func(tx *connection) error {
		if _, err := tx.Exec(upsert, values(&record, nil)...); err != nil {
			return err
		}
		// Nothing ran, and clients try such a request again with the same key.
		if record.Outcome == run.Unavailable && !record.Envelope.Started {
			if _, err := tx.Exec("UPDATE runs SET key = NULL WHERE id = ? AND channel = ?", record.ID, record.Channel); err != nil {
				return err
			}
		}
		_, err := tx.Exec("INSERT OR REPLACE INTO results VALUES (?, ?, ?, ?)", record.ID, record.Channel, ago(0), envelope)
		return err
	})
}

// Leave implements [serve.Store].
func (r *Records) Leave(_ context.Context, record run.Record) error {
	return r.write(false, func(tx *connection) error {
		_, err := tx.Exec("UPDATE runs SET process = NULL WHERE id = ? AND channel = ?", record.ID, record.Channel)
		return err
	})
}

// AskToCancel implements [serve.Store].
func (r *Records) AskToCancel(_ context.Context, record *run.Record) error {
	return r.write(false, func(tx *connection) error {
		_, err := tx.Exec("UPDATE runs SET cancel = 1 WHERE id = ? AND channel = ?", record.ID, record.Channel)
		return err
	})
}

func (r *Records) takeIn() error {
	return r.explain(r.folder.Take(func(records []run.Record) error {
		return r.write(false, func(tx *connection) error { return put(tx, records, nil) })
	}))
}

const takeInEvery = 2 * time.Second

// Sync implements [serve.Store]. It must not be called from two goroutines at once.
func (r *Records) Sync(ctx context.Context, running []run.Record) ([]string, error) {
	if time.Since(r.takenIn) > takeInEvery {
		r.takenIn = time.Now()
		if err := r.takeIn(); err != nil {
			return nil, err
		}
	}
	if r.isOpen() {
		if err := r.pruneIfDue(); err != nil {
			return nil, err
		}
	}
	if len(running) == 0 {
		return nil, nil
	}
	here, err := r.presence()
	if err == nil {
		err = r.announce(running, here.name)
	}
	if err != nil {
		return nil, err
	}
	cancel, err := r.texts(ctx, "SELECT id FROM runs WHERE outcome = '' AND process = ? AND cancel", here.name)
	return cancel, r.explain(err)
}

func (r *Records) isOpen() bool {
	r.opening.Lock()
	defer r.opening.Unlock()
	return r.writer != nil
}

func (r *Records) announce(running []run.Record, process string) error {
	var added []run.Record
	now := make(map[string]bool, len(running))
	for _, record := range running {
		if now[record.ID] = true; !r.announced[record.ID] {
			added = append(added, record)
		}
	}
	if len(added) > 0 {
		if err := r.write(false, func(tx *connection) error { return put(tx, added, process) }); err != nil {
			return err
		}
	}
	r.announced = now
	return nil
}
