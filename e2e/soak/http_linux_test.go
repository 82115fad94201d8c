package soak

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/schemas/run/runnerpb"
)

// A bearer sends a tenant's token with each request.
type bearer string

func (b bearer) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Set("Authorization", "Bearer "+tokenOf(string(b)))
	return http.DefaultTransport.RoundTrip(request)
}

func (b bearer) client() *http.Client { return &http.Client{Transport: b} }

// ask takes a line such as "GET /v1/runs", and headers such as "Prefer: wait=5".
func (b bearer) ask(ctx context.Context, line string, body []byte, headers ...string) (int, []byte, error) {
	method, path, _ := strings.Cut(line, " ")
	request, _ := http.NewRequestWithContext(ctx, method, "http://"+httpAddress+path, bytes.NewReader(body))
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		request.Header.Set(name, value)
	}
	response, err := b.client().Do(request)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	return response.StatusCode, text, err
}

func (x *exchange) post(ctx context.Context, headers ...string) (*run.Envelope, error) {
	ctx, cancel := x.leaving(ctx)
	defer cancel()
	_, text, err := bearer(x.Tenant).ask(ctx, "POST /v1/calls/"+x.call, x.input(), headers...)
	if err != nil {
		return nil, err
	}
	if _, last, streamed := bytes.Cut(text, []byte("event: outcome\ndata: ")); streamed {
		text = last
	}
	return decode(text)
}

func (s *site) buffered(ctx context.Context, x *exchange) (*run.Envelope, error) { return x.post(ctx) }

func (s *site) streamed(ctx context.Context, x *exchange) (*run.Envelope, error) {
	return x.post(ctx, "Accept: text/event-stream")
}

// keyed sends its request three times: to start it, and then twice at once to
// wait for it, and again after a crash. Other tenants use the same keys for other inputs.
func (s *site) keyed(ctx context.Context, x *exchange) (*run.Envelope, error) {
	s.mutex.Lock()
	s.keys[x.Tenant]++
	key := fmt.Sprint("Idempotency-Key: ", s.keys[x.Tenant])
	s.mutex.Unlock()
	_, text, lost := bearer(x.Tenant).ask(ctx, "POST /v1/calls/"+x.call, x.input(), key, "Prefer: respond-async")
	var accepted struct {
		URL string `json:"url"`
	}
	if json.Unmarshal(text, &accepted) == nil && accepted.URL != "" && x.leave == "cancel" {
		_, _, _ = bearer(x.Tenant).ask(ctx, "DELETE "+accepted.URL, nil)
	}
	twin := make(chan *run.Envelope, 1)
	go func() {
		envelope, _ := x.post(ctx, key)
		twin <- envelope
	}()
	envelope, err := x.post(ctx, key)
	for envelope == nil && x.leave == "" && ctx.Err() == nil {
		time.Sleep(50 * time.Millisecond)
		envelope, err = x.post(ctx, key)
	}
	other := <-twin
	if envelope != nil && other != nil && envelope.Started && other.Started && envelope.ID != other.ID {
		s.complain(fmt.Sprintf("one key gave the runs %s and %s", envelope.ID, other.ID))
	}
	if other != nil && other.Started {
		return other, nil
	}
	// Only the accepted run's own envelope speaks for the other tries.
	x.retried = envelope == nil || other == nil || lost != nil || other.ID != envelope.ID || !strings.HasSuffix(accepted.URL, envelope.ID)
	return envelope, err
}

// pry has another tenant ask for a run, try to cancel it, and list its own.
func (s *site) pry(x *exchange) {
	other := tenants[0]
	if x.Tenant == other {
		other = tenants[1]
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	if x.envelope != nil {
		for _, method := range []string{"GET", "DELETE"} {
			if code, text, _ := bearer(other).ask(ctx, method+" /v1/runs/"+x.envelope.ID, nil); code/100 == 2 {
				s.complain(fmt.Sprintf("%s could %s a run of %s: %s", other, method, x.Tenant, text))
			}
		}
		if _, err := s.clients.runner.Get(as(ctx, other), &runnerpb.RunID{Id: x.envelope.ID}); status.Code(err) == codes.OK {
			s.complain(fmt.Sprintf("%s got a run of %s over gRPC", other, x.Tenant))
		}
	}
	listed, _ := s.clients.runner.Recent(as(ctx, other), &runnerpb.RecentRequest{})
	for _, record := range listed.GetRuns() {
		if record.GetTenant() != other {
			s.complain(fmt.Sprintf("%s was shown %v", other, record))
		}
	}
	if ctx.Err() != nil {
		s.complain("a question about runs was not answered")
	}
}
