package agent

import (
	"testing"

	"github.com/ael-lang/ael/schemas/run"
)

func TestNobodyTakesAValueFromBehindOneThatIsBeingDelivered(t *testing.T) {
	r := &Route{Rules: DefaultRules("e"), Dir: t.TempDir()}
	for i, lane := range []string{"a", "a", "b"} {
		value, err := r.store(&run.Request{Input: []byte(`"` + lane + `"`)}, lane)
		if err != nil {
			t.Fatal(err)
		}
		if t.Cleanup(value.release); i > 0 {
			value.release()
		}
	}
	left, err := r.queueOf("").claimLeft()
	if err != nil || len(left) != 1 || string(left[0].Value) != `"b"` {
		t.Fatalf("want only the value of lane b, got %d values, %v", len(left), err)
	}
	left[0].release()
}
