//go:build linux

package workers

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/ael-lang/ael/e2e/rig"
	"github.com/ael-lang/ael/e2e/workers/workerrig"
	"github.com/ael-lang/ael/schemas/run"
)

// post gives status 0 if there was no answer.
func post(server *rig.Server, call, input string) (int, run.Envelope) {
	request, _ := http.NewRequest(http.MethodPost, server.Printed["http"]+"/v1/calls/"+call, strings.NewReader(input))
	request.Header.Set("Authorization", "Bearer sesame")
	var envelope run.Envelope
	response, err := http.DefaultClient.Do(request)
	if err == nil {
		defer response.Body.Close()
		err = json.UnmarshalRead(response.Body, &envelope)
	}
	if err != nil {
		return 0, run.Envelope{Error: run.AsProblem(err, "")}
	}
	return response.StatusCode, envelope
}

const (
	faultCalls, faultClients = 1000, 12
	faultSeed                = 8
	faultDeadline            = 3 * time.Second
	faultGrace               = time.Second
	// slack is for a machine so busy that a caller is not scheduled in time.
	slack = 5 * time.Second
)

var appending = fmt.Sprintf(`calls: append: _sh & {
	command: "echo $1 >>out/ids; sleep 0.02", input: id: int, args: [{from: "id"}]
	limits: {deadline: %q, grace: %q}
}`, faultDeadline, faultGrace)

func TestNoRunIsRepeatedOrMisreportedUnderFaults(t *testing.T) {
	t.Parallel()
	t.Run("worker", func(t *testing.T) {
		t.Parallel()
		s := newSite(t, "worker", appending)
		s.start()
		s.callUnderFaults(func(*rand.Rand) {
			kill(s.worker)
			s.start()
		})
	})
	t.Run("pool on a cluster", func(t *testing.T) {
		t.Parallel()
		s := newSite(t, "worker", appending)
		brokers := workerrig.StartBrokers(t, s.certs, 3)
		s.broker = brokers[0].Address
		s.cable.LeadTo(s.broker)
		s.declare(appending, "")
		s.caller.Write("ael.cue", strings.Replace(read(s.caller, "ael.cue"), `", pool`, ",tls://"+brokers[1].Address+`", pool`, 1))
		// Each has records of its own, as on separate machines.
		homes, workers := make([]rig.Project, 3), make([]*rig.Server, 3)
		join := func(i int) {
			workers[i] = workerrig.StartWorker(&homes[i], s.certs, "--nats", "tls://"+brokers[i].Address, "--pool", "farm", "--max-runs", "4")
		}
		for i := range homes {
			homes[i] = *s.home
			homes[i].Home = t.TempDir()
			join(i)
		}
		s.callUnderFaults(func(random *rand.Rand) {
			i := random.IntN(len(workers))
			kill(workers[i])
			join(i)
		}, func(random *rand.Rand) { brokers[random.IntN(len(brokers))].Crash() })
	})
}

// callUnderFaults makes the calls, and meanwhile cuts the link, kills the caller and causes the other faults.
func (s *site) callUnderFaults(faults ...func(*rand.Rand)) {
	s.caller.Must("pack", "add", "server/http")
	s.caller.Env = append(s.caller.Env, "AEL_TOKEN=sesame")
	var caller atomic.Pointer[rig.Server]
	var replacing sync.RWMutex
	caller.Store(s.caller.Serve("--http", "127.0.0.1:0"))
	living := func() *rig.Server {
		replacing.RLock()
		defer replacing.RUnlock()
		return caller.Load()
	}
	faults = append(faults, func(random *rand.Rand) {
		s.cable.SetCut(true)
		time.Sleep(time.Duration(random.IntN(150)) * time.Millisecond)
		s.cable.SetCut(false)
	}, func(*rand.Rand) {
		replacing.Lock()
		defer replacing.Unlock()
		kill(caller.Load())
		caller.Store(s.caller.Serve("--http", "127.0.0.1:0"))
	})

	envelopes := make([]run.Envelope, faultCalls)
	var next atomic.Int64
	var clients sync.WaitGroup
	for range faultClients {
		clients.Go(func() {
			for id := next.Add(1) - 1; id < faultCalls; id = next.Add(1) - 1 {
				server, began := living(), time.Now()
				status, envelope := post(server, "append", fmt.Sprintf(`{"id":%d}`, id))
				if took := time.Since(began); took > faultDeadline+faultGrace+slack {
					s.Errorf("call %d took %s", id, took)
				}
				if envelopes[id] = envelope; envelope.Outcome == "" && living() == server && !s.Failed() {
					s.Errorf("call %d got status %d and no outcome from a caller that was not killed: %v\n%s", id, status, envelope.Error, server.Log)
				}
			}
		})
	}
	random := rand.New(rand.NewPCG(faultSeed, 0))
	for at, turn := 20, 0; at < faultCalls; at, turn = at+30+random.IntN(70), turn+1 {
		rig.Eventually(s, "more calls are made", func() bool { return next.Load() >= int64(at) })
		faults[turn%len(faults)](random)
	}
	clients.Wait()
	s.judge(envelopes)
}

func (s *site) judge(envelopes []run.Envelope) {
	ran, outcomes := map[int]int{}, map[run.Outcome]int{}
	for line := range strings.FieldsSeq(read(s.home, "out/ids")) {
		id, err := strconv.Atoi(line)
		check(s, err)
		ran[id]++
	}
	for id, envelope := range envelopes {
		outcomes[envelope.Outcome]++
		if ran[id] > 1 || envelope.Outcome == run.OK && ran[id] == 0 || envelope.Outcome != "" && !envelope.Started && ran[id] > 0 {
			s.Errorf("call %d ran %d times, and its caller was told: %s, started %v, %+v", id, ran[id], envelope.Outcome, envelope.Started, envelope.Error)
		}
	}
	s.Logf("outcomes, with none for a killed caller: %v", outcomes)
	if outcomes[run.OK] < faultCalls/4 || outcomes[run.OK] == faultCalls {
		s.Errorf("the faults left too few calls alone, or touched none")
	}
}
