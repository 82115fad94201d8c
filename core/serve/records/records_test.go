package records

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ael-lang/ael/core/serve"
	"github.com/ael-lang/ael/core/serve/journal"
	"github.com/ael-lang/ael/schemas/run"
)

var everything = serve.View{EveryTenant: true, EveryCall: true}

func newRecords(t *testing.T) *Records {
	t.Setenv("AEL_HOME", t.TempDir()+"/a folder?#%20")
	return another(t)
}

func another(t *testing.T) *Records {
	r := Of("/project")
	t.Cleanup(func() { r.Close() })
	return r
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAFolderThatCouldNotBeWrittenIsTriedAgain(t *testing.T) {
	r := newRecords(t)
	check(t, os.MkdirAll(string(r.folder), 0o700))
	check(t, os.WriteFile(r.folder.Path(processes), nil, 0o600))
	claim := serve.Claim{Record: run.Record{ID: "a"}}
	if _, err := r.Claim(t.Context(), claim); err == nil {
		t.Fatal("a file in the folder's place did no harm")
	}
	check(t, os.Remove(r.folder.Path(processes)))
	_, err := r.Claim(t.Context(), claim)
	check(t, err)
}

func note(r *Records, record run.Record) error {
	writer := journal.Writer{Journal: r.folder}
	defer writer.Close()
	return writer.Append(record)
}

func ids(t *testing.T, r *Records) string {
	t.Helper()
	records, err := r.Recent(t.Context(), everything, 1_000_000)
	check(t, err)
	var ids []string
	for _, record := range records {
		ids = append(ids, record.ID)
	}
	return strings.Join(ids, " ")
}

func ended(id string, age time.Duration) run.Record {
	return run.Record{ID: id, Began: time.Now().Add(-age), Outcome: run.OK, Envelope: &run.Envelope{ID: id, Result: []byte(`"` + strings.Repeat("x", 1000) + `"`)}}
}

func TestNoRunIsLostWhileOthersTakeTheJournalIn(t *testing.T) {
	r := newRecords(t)
	var writers, readers sync.WaitGroup
	written := make(chan struct{})
	for writer := range 4 {
		writers.Go(func() {
			lasting := journal.Writer{Journal: r.folder}
			defer lasting.Close()
			for i := range 500 {
				if err := lasting.Append(ended(fmt.Sprint(writer, "-", i), 0)); err != nil {
					t.Error(err)
				}
			}
		})
		reader := another(t)
		readers.Go(func() {
			for {
				if _, err := reader.Recent(t.Context(), everything, 1); err != nil {
					t.Error(err)
				}
				select {
				case <-written:
					return
				default:
				}
			}
		})
	}
	writers.Wait()
	close(written)
	readers.Wait()
	if got := len(strings.Fields(ids(t, r))); got != 2000 {
		t.Fatalf("got %d runs, want 2000", got)
	}
}

func TestALineCutShortCostsNoOtherRun(t *testing.T) {
	r := newRecords(t)
	check(t, note(r, ended("1", 0)))
	whole, err := os.ReadFile(r.folder.Path("journal"))
	check(t, err)
	check(t, os.WriteFile(r.folder.Path("journal"), append(whole, whole[:30]...), 0o600))
	check(t, note(r, ended("2", 0)))
	if got := ids(t, r); got != "2 1" {
		t.Fatalf("got %q", got)
	}
}

func TestTheRunOfADeadProcessIsUnknownAndKeepsItsKey(t *testing.T) {
	dying, living := newRecords(t), another(t)
	claim := serve.Claim{Record: run.Record{ID: "1", Began: time.Now()}, Key: []byte("key"), Request: []byte("request")}
	_, err := dying.Claim(t.Context(), claim)
	check(t, err)
	for _, want := range []run.Outcome{"", run.Unknown} {
		record, err := living.Get(t.Context(), everything, "1")
		check(t, err)
		if record.Outcome != want || (record.Envelope != nil) != (want != "") {
			t.Fatalf("got %+v, want outcome %q", record, want)
		}
		dying.leave()
	}
	claim.Record.ID = "2"
	if earlier, err := living.Claim(t.Context(), claim); err != nil || earlier == nil || earlier.Record.ID != "1" {
		t.Fatalf("got %+v, %v", earlier, err)
	}
}

func TestAKeyIsFreeAgainAfterADay(t *testing.T) {
	r := newRecords(t)
	for i, age := range []time.Duration{25 * time.Hour, 0} {
		earlier, err := r.Claim(t.Context(), serve.Claim{Record: ended(fmt.Sprint(i), age), Key: []byte("key")})
		if err != nil || earlier != nil {
			t.Fatalf("got %+v, %v", earlier, err)
		}
	}
}

func TestPruningDropsTheOldestButNoClaimOfToday(t *testing.T) {
	r := newRecords(t)
	r.keep = retention{runs: 3, runsFor: 48 * time.Hour, resultBytes: 1500, resultsFor: time.Hour}
	for _, id := range []string{"1", "2"} {
		_, err := r.Claim(t.Context(), serve.Claim{Record: ended(id, 0), Durable: true})
		check(t, err)
		check(t, r.Finish(t.Context(), ended(id, 0)))
	}
	for id, age := range map[string]time.Duration{"3": 0, "4": 0, "5": 49 * time.Hour, "6": 0} {
		check(t, note(r, ended(id, age)))
	}
	check(t, r.takeIn())
	check(t, r.prune())
	if got := ids(t, r); got != "6 4 2 1" {
		t.Fatalf("got %q", got)
	}
	for id, stored := range map[string]bool{"1": false, "2": true} {
		if record, err := r.Get(t.Context(), everything, id); err != nil || (record.Envelope != nil) != stored {
			t.Errorf("run %s: got %+v, %v", id, record, err)
		}
	}
}

func TestOneTenantPushesOutNothingOfAnothers(t *testing.T) {
	r := newRecords(t)
	r.keep = retention{runs: 2, runsFor: time.Hour, resultBytes: 1500, resultsFor: time.Hour}
	for i, tenant := range []string{"quiet", "busy", "busy", "busy", "busy"} {
		record := ended(fmt.Sprint(i), 0)
		record.Tenant = tenant
		check(t, r.Finish(t.Context(), record))
	}
	check(t, r.prune())
	if got := ids(t, r); got != "4 3 0" {
		t.Fatalf("got %q", got)
	}
	if got, err := r.texts(t.Context(), "SELECT id FROM results ORDER BY id"); err != nil || strings.Join(got, " ") != "0 4" {
		t.Fatalf("the stored results are %v, %v", got, err)
	}
}

func TestANewerFormatIsRefusedByName(t *testing.T) {
	for name, upgrade := range map[string]func(*Records) error{
		"database": func(r *Records) error {
			_, err := r.writer.Exec("PRAGMA user_version = 2")
			return err
		},
		"journal": func(r *Records) error {
			return os.WriteFile(r.folder.Path("journal"), []byte(`{"format":2,"run":[]}`), 0o600)
		},
	} {
		r := newRecords(t)
		check(t, r.open())
		check(t, upgrade(r))
		if _, err := another(t).Recent(t.Context(), everything, 1); err == nil || !strings.Contains(err.Error(), "format 2") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
