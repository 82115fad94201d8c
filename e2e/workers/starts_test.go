package workers

import (
	"fmt"
	"testing"

	"github.com/ael-lang/ael/schemas/run"
)

func TestAResidentStaysOnAWorkerInWhateverOrderItsGrantsAreWritten(t *testing.T) {
	const count = `calls: count: {
	pack: "execution/shell", shell: "sh", command: "n=0; while read -r line; do n=$((n+1)); echo $n; done"
	start: "resident", input: n?: int, result: int, permissions: read: [%s]
}`
	everyWay(t, fmt.Sprintf(count, `"out", "out/.keep"`), func(s *site) {
		for i, grants := range []string{`"out", "out/.keep"`, `"out", "out/.keep"`, `"out/.keep", "out"`} {
			s.declare(fmt.Sprintf(count, grants), "")
			s.want("calls served", string(s.caller.Call(run.OK, "count").Result), fmt.Sprint(i+1))
		}
	})
}
