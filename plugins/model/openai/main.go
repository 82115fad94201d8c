// Command openai is the pack model/openai. It makes one request for each turn,
// to the declared address, and never tries again by itself.
package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync/atomic"

	"github.com/go-json-experiment/json"
	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"

	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/schemas/sdk"
	pb "github.com/ael-lang/ael/schemas/sdk/modelpb"
)

func main() {
	sdk.Serve(func(server *grpc.Server, _ *plugin.GRPCBroker) { pb.RegisterModelServer(server, &provider{}) }, grpc.MaxRecvMsgSize(math.MaxInt32))
}

// largestResponse leaves room for a stream, which spends some 300 bytes on each token.
const largestResponse = 128 << 20

type provider struct {
	pb.UnimplementedModelServer
	// A bare transport uses no proxy and follows no redirect, so the key goes nowhere else.
	transport http.Transport
}

func (p *provider) Complete(ctx context.Context, turn *pb.Turn) (*pb.Reply, error) {
	reply := &pb.Reply{}
	if err := p.complete(ctx, turn, reply); err != nil {
		problem := run.AsProblem(err, run.Failed)
		if key := turn.GetKey(); key != "" { // Before it is shortened, which could leave half of a key.
			problem.Message = strings.ReplaceAll(problem.Message, key, "***")
		}
		message := strings.ToValidUTF8(fmt.Sprintf("%.1000s", problem.Message), "?")
		reply = &pb.Reply{Usage: reply.GetUsage(), Fault: &pb.Fault{Outcome: string(problem.Outcome), Message: message, Hint: problem.Hint}}
	}
	return reply, nil
}

func (p *provider) complete(ctx context.Context, turn *pb.Turn, reply *pb.Reply) error {
	response, err := p.send(ctx, turn)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	body := http.MaxBytesReader(nil, response.Body, largestResponse)
	switch {
	case response.StatusCode != http.StatusOK:
		err = refusal(response.StatusCode, body)
	case strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream"):
		err = readStream(body, reply)
	default:
		err = readWhole(body, reply)
	}
	if _, large := errors.AsType[*http.MaxBytesError](err); large {
		return fmt.Errorf("the reply is larger than %s", run.Size(largestResponse))
	}
	return err
}

func (p *provider) send(ctx context.Context, turn *pb.Turn) (*http.Response, error) {
	address, err := url.JoinPath(turn.GetUrl(), "chat/completions")
	if err != nil {
		return nil, err
	}
	body, err := json.Marshal(requestFor(turn))
	if err != nil {
		return nil, err
	}
	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	if turn.GetKey() != "" {
		request.Header.Set("Authorization", "Bearer "+turn.GetKey())
	}
	// A connection kept while tools run may be closed just as the next turn is sent, and a turn is not sent twice.
	request.Close = true
	response, err := p.transport.RoundTrip(request)
	switch {
	case err == nil:
		return response, nil
	case !connected.Load():
		return nil, run.Problemf(run.Unavailable, "cannot reach %s: %v", request.URL.Host, err).Hintf("start the server, or correct the model's url")
	}
	return nil, fmt.Errorf("the connection broke before the reply: %w", err)
}

func refusal(status int, body io.Reader) error {
	text, _ := io.ReadAll(io.LimitReader(body, 1<<20)) // The status is enough.
	said := fmt.Sprintf("the endpoint answered %d %s", status, http.StatusText(status))
	var explained completion
	if status == http.StatusUnauthorized { // Its message quotes a part of the key.
		return run.Problemf(run.Denied, "%s", said).Hintf("check the secret that the model's key names")
	} else if json.Unmarshal(text, &explained) == nil && explained.complaint() != "" {
		said += ": " + explained.complaint()
	}
	switch {
	case status == http.StatusForbidden:
		return run.Problemf(run.Denied, "%s", said).Hintf("check that the key may use this model")
	case status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable:
		return run.Problemf(run.Unavailable, "%s", said).Hintf("try again later")
	case status/100 == 3:
		return run.Problemf(run.Unavailable, "%s", said).Hintf("no redirect is followed: declare the address that it leads to as the url")
	case status == http.StatusNotFound:
		return run.Problemf(run.Unavailable, "%s", said).Hintf("check the model's name, and its url, which most often ends in /v1")
	}
	return errors.New(said)
}
