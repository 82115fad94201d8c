package records

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/ael-lang/ael/core/serve"
	"github.com/ael-lang/ael/schemas/run"
)

const recordColumns = columns + ", outcome = '' AND process IS NULL"

func scan(row interface{ Scan(...any) error }, more ...any) (run.Record, error) {
	var record run.Record
	var began int64
	err := row.Scan(append([]any{
		&record.ID, &record.Channel, &record.Call, &record.Caller, &record.Tenant, &record.Worker, &record.OnBehalfOf,
		&began, &record.Outcome, &record.ElapsedMS, &record.Left,
	}, more...)...)
	record.Began = time.UnixMicro(began).UTC()
	return record, err
}

// within is the condition that a run is in a view.
func within(view serve.View) (condition string, args []any) {
	condition = "TRUE"
	if !view.EveryTenant {
		condition, args = condition+" AND tenant = ?", append(args, view.Tenant)
	}
	if view.OnlyHere {
		condition += " AND worker = ''"
	}
	if !view.EveryCall {
		calls, _ := json.Marshal(view.Calls) // Names are plain text.
		condition, args = condition+" AND call IN (SELECT value FROM json_each(?))", append(args, string(calls))
	}
	return condition, args
}

// Get implements [serve.Store].
func (r *Records) Get(ctx context.Context, view serve.View, id string) (*run.Record, error) {
	if err := r.catchUp(ctx); err != nil {
		return nil, err
	}
	condition, args := within(view)
	var envelope []byte
	record, err := scan(r.reader.QueryRowContext(ctx, "SELECT "+recordColumns+`, envelope FROM runs LEFT JOIN results USING (id, channel)
		WHERE `+condition+" AND id = ? ORDER BY worker = '' LIMIT 1", append(args, id)...), &envelope)
	switch {
	case errors.Is(err, sql.ErrNoRows):
		return nil, nil
	case err != nil:
	case envelope != nil:
		if err = json.Unmarshal(envelope, &record.Envelope); err == nil && record.Envelope.Error != nil {
			record.Envelope.Error.Outcome = record.Envelope.Outcome
		}
	case record.Outcome == run.Unknown:
		record.Envelope = &run.Envelope{ID: record.ID, Call: record.Call, Started: true}
		record.Envelope.Fail(run.Problemf(run.Unknown, "the ael process that had this run ended before the run did").
			Hintf("it may have done all, some or none of its work, so look before you run it again"))
	}
	return &record, r.explain(err)
}

// Recent implements [serve.Store]. Ids sort by time.
func (r *Records) Recent(ctx context.Context, view serve.View, count int) ([]run.Record, error) {
	if err := r.catchUp(ctx); err != nil {
		return nil, err
	}
	condition, args := within(view)
	records, err := collect(ctx, r.reader, func(rows *sql.Rows) (run.Record, error) { return scan(rows) },
		"SELECT "+recordColumns+" FROM runs WHERE "+condition+" ORDER BY id DESC LIMIT ?", append(args, count)...)
	return records, r.explain(err)
}

// Claimed implements [serve.Store].
func (r *Records) Claimed(_ context.Context, claim serve.Claim) (*serve.Claim, error) {
	if err := r.open(); err != nil {
		return nil, err
	}
	earlier, err := rival(r.reader, claim)
	return earlier, r.explain(err)
}

type querier interface {
	QueryRow(query string, args ...any) *sql.Row
}

// rival finds the run that has a claim's key or id.
func rival(db querier, claim serve.Claim) (*serve.Claim, error) {
	var earlier serve.Claim
	var err error
	earlier.Record, err = scan(db.QueryRow("SELECT "+recordColumns+", key, request FROM runs WHERE key = ? OR (id = ? AND channel = ?)",
		blob(claim.Key), claim.Record.ID, claim.Record.Channel), &earlier.Key, &earlier.Request)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	}
	return &earlier, err
}

func (r *Records) texts(ctx context.Context, query string, args ...any) ([]string, error) {
	return collect(ctx, r.reader, func(rows *sql.Rows) (text string, err error) {
		err = rows.Scan(&text)
		return text, err
	}, query, args...)
}

func collect[T any](ctx context.Context, db *sql.DB, read func(*sql.Rows) (T, error), query string, args ...any) ([]T, error) {
	rows, err := db.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	all := []T{}
	for rows.Next() {
		each, err := read(rows)
		if err != nil {
			return nil, err
		}
		all = append(all, each)
	}
	return all, rows.Err()
}
