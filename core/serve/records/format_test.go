package records

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/ael-lang/ael/core/serve"
	"github.com/ael-lang/ael/registry/packtest"
)

// The sample has a database and a journal, and stays as it is: a new format gets a new one.
func TestRecordsOfFormatOneAreStillRead(t *testing.T) {
	r := newRecords(t)
	check(t, os.CopyFS(string(r.folder), os.DirFS(packtest.Unzip(t, "testdata/format1.zip"))))
	for id, want := range map[string]string{
		"stored": "score ann acme http gpu team ok",
		"lost":   "score ann acme http   unknown",
		"noted":  "score owner  cli   failed",
	} {
		run := packtest.Must(r.Get(t.Context(), everything, id))
		got := strings.Join([]string{run.Call, run.Caller, run.Tenant, run.Channel, run.Worker, run.OnBehalfOf, string(run.Outcome)}, " ")
		if got != want || run.Began.Format(time.RFC3339) != "2027-01-02T03:04:05Z" {
			t.Errorf("%s: %q, begun %s", id, got, run.Began)
		}
	}
	stored := packtest.Must(r.Get(t.Context(), everything, "stored"))
	if string(stored.Envelope.Result) != `{"id":9007199254740993}` || *stored.ElapsedMS != 1.5 {
		t.Errorf("the stored run is %+v", stored.Envelope)
	}
	earlier := packtest.Must(r.Claimed(t.Context(), serve.Claim{Key: []byte("key")}))
	if earlier.Record.ID != "stored" || string(earlier.Request) != "request" {
		t.Errorf("the key stands for %+v", earlier)
	}
}
