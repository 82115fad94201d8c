package records

import (
	"context"
	"os"
	"time"
)

// A retention says how much is kept of each tenant, so that none can push out another's.
// A detached run is kept for [keyLife] however many follow it, so that it cannot run a second time.
type retention struct {
	runs        int
	runsFor     time.Duration
	resultBytes int64
	resultsFor  time.Duration
}

var usualRetention = retention{runs: 100_000, runsFor: 30 * 24 * time.Hour, resultBytes: 1 << 30, resultsFor: 7 * 24 * time.Hour}

const pruneEvery = time.Minute

// pruneIfDue keeps the time in a file, so that short commands take turns too.
func (r *Records) pruneIfDue() error {
	mark := r.folder.Path("pruned")
	if info, err := os.Stat(mark); err == nil && time.Since(info.ModTime()).Abs() < pruneEvery {
		return nil
	}
	if err := os.WriteFile(mark, []byte("\n"), 0o600); err != nil {
		return r.explain(err)
	}
	return r.prune()
}

// prune drops what is too old or too much, oldest first.
func (r *Records) prune() error {
	files, _ := os.ReadDir(r.folder.Path(processes)) // There may be none.
	for _, file := range files {
		// A new one may not be locked yet.
		if info, err := file.Info(); err == nil && time.Since(info.ModTime()) > time.Hour {
			r.alive(file.Name())
		}
	}
	if err := r.open(); err != nil {
		return err
	}
	tenants, err := r.texts(context.Background(), "SELECT DISTINCT tenant FROM runs")
	if err != nil {
		return r.explain(err)
	}
	return r.write(false, func(tx *connection) error {
		for _, tenant := range tenants {
			_, err := tx.Exec(`DELETE FROM runs WHERE tenant = ?1 AND (outcome != '' OR process IS NULL) AND (claimed IS NOT TRUE OR began < ?2)
				AND (began < ?3 OR id <= (SELECT id FROM runs WHERE tenant = ?1 ORDER BY id DESC LIMIT 1 OFFSET ?4))`,
				tenant, ago(keyLife), ago(r.keep.runsFor), r.keep.runs)
			if err != nil {
				return err
			}
		}
		_, err := tx.Exec(`DELETE FROM results WHERE ended < ? OR rowid IN (SELECT stored FROM
			(SELECT results.rowid AS stored, tenant, sum(length(envelope)) OVER (PARTITION BY tenant ORDER BY results.rowid DESC) AS total
				FROM results LEFT JOIN runs USING (id, channel))
			WHERE tenant IS NULL OR total > ?)`,
			ago(r.keep.resultsFor), r.keep.resultBytes)
		if err != nil {
			return err
		}
		_, err = tx.conn.ExecContext(context.Background(), "PRAGMA incremental_vacuum")
		return err
	})
}
