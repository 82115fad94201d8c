package bench

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/go-json-experiment/json"
)

// BenchmarkServedPeer needs the address of a running criyle/go-judge.
func BenchmarkServedPeer(b *testing.B) {
	address := os.Getenv("GO_JUDGE")
	if address == "" {
		notMeasured("Served, peer", "start go-judge, and add GO_JUDGE=127.0.0.1:5050")
		return
	}
	p := scorer(b, "execution/process", "server/http")
	declared, err := os.ReadFile(filepath.Join(p.Dir, "ael.cue"))
	must(b, err)
	p.Write("ael.cue", string(declared)+`calls: echo: limits: {memory: "100MiB", processes: 50}`)
	input := claim(100)
	call := overHTTP(b, p.Serve("--http", anyPort))
	for _, load := range loads[:2] {
		comparison{
			name: "Served, peer, " + load.name, rounds: load.rounds, gap: load.gap, target: 0.25,
			ours: echoing("HTTP", call, input), baseline: judging(b, address, input),
		}.run(b)
	}
	// Together, these two are the least that a call could take.
	for name, part := range map[string]side{"the program alone": bareCat(input), "no program": refusing("HTTP", call)} {
		comparison{name: "Served, peer, " + name, rounds: 300, ours: part, baseline: judging(b, address, input)}.run(b)
	}
}

func judging(b *testing.B, address string, input []byte) side {
	type object = map[string]any
	body, err := json.Marshal(object{"cmd": []object{{
		"args": []string{"/bin/cat"}, "cpuLimit": int64(10e9), "memoryLimit": 100 << 20, "procLimit": 50,
		"files": []object{{"content": string(input)}, {"name": "stdout", "max": 1 << 16}, {"name": "stderr", "max": 1 << 16}},
	}}})
	must(b, err)
	post := poster(b, "http://"+address+"/run", http.Header{"Content-Type": {"application/json"}})
	return side{"go-judge", func() error {
		answer, err := post(body)
		if err != nil || !bytes.Contains(answer, []byte(`"Accepted"`)) || !bytes.Contains(answer, []byte("C-1042")) {
			return fmt.Errorf("it answered %.300q: %w", answer, err)
		}
		return nil
	}}
}
