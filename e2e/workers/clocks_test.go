//go:build linux

package workers

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/binary"
	"fmt"
	"net"
	"os"
	"testing"
	"time"

	"github.com/google/uuid"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/protobuf/encoding/protodelim"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/schemas/run/linepb"
	pb "github.com/ael-lang/ael/schemas/run/runnerpb"
)

// A process cannot be given a wall clock of its own, so this stands between the two sides. It shows
// that the caller's clock reaches the worker only in the run's id, and that the worker pays that no heed.
func TestADeadlineNeedsNoClocksThatAgree(t *testing.T) {
	t.Parallel()
	s := newSite(t, "worker", `calls: nap: _sh & {command: "sleep $1", input: time: string, args: [{from: "time"}], limits: deadline: "5m"}`)
	s.start()
	began := time.Now()
	sent := s.overhear("call", "nap", "time=0")
	if left := sent.GetDelegation().GetRemaining().AsDuration(); left > 5*time.Minute || left < 5*time.Minute-time.Since(began) {
		t.Errorf("of 5m, %s travelled", left)
	}
	again := s.overhear("call", "nap", "time=0")
	again.Delegation.Id, again.Delegation.Remaining = sent.GetDelegation().GetId(), sent.GetDelegation().GetRemaining()
	if !proto.Equal(sent, again) {
		t.Errorf("something else changes with the time:\n%v\n%v", sent, again)
	}

	conn, err := grpc.NewClient(s.worker.Printed["worker"], grpc.WithTransportCredentials(s.tlsOf("caller")))
	check(t, err)
	defer conn.Close()
	for _, skew := range []time.Duration{10 * time.Minute, -10 * time.Minute} {
		for nap, c := range map[string]struct {
			left time.Duration
			want run.Outcome
		}{"0": {5 * time.Minute, run.OK}, "60": {200 * time.Millisecond, run.Deadline}} {
			sent.Input = fmt.Appendf(nil, `{"time":%q}`, nap)
			sent.Delegation.Id, sent.Delegation.Remaining = idMadeAt(time.Now().Add(skew)), durationpb.New(c.left)
			envelope, err := pb.NewRunnerClient(conn).Run(t.Context(), sent)
			check(t, err)
			s.want(fmt.Sprintf("a nap of %s s, for a caller %s ahead", nap, skew), run.Outcome(envelope.GetOutcome()), c.want)
		}
	}
}

func idMadeAt(now time.Time) string {
	id := uuid.Must(uuid.NewV7())
	copy(id[:6], binary.BigEndian.AppendUint64(nil, uint64(now.UnixMilli()))[2:])
	return id.String()
}

func (s *site) tlsOf(name string) credentials.TransportCredentials {
	pair, err := tls.LoadX509KeyPair(s.certs+"/"+name+".pem", s.certs+"/"+name+".key")
	check(s, err)
	authority, err := os.ReadFile(s.certs + "/ca.pem")
	check(s, err)
	config := &tls.Config{Certificates: []tls.Certificate{pair}, RootCAs: x509.NewCertPool()}
	config.RootCAs.AppendCertsFromPEM(authority)
	return credentials.NewTLS(config)
}

// overhear gives the request that a command sends to its worker.
func (s *site) overhear(args ...string) *pb.Request {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(s, err)
	server, ear := grpc.NewServer(grpc.Creds(s.tlsOf("worker"))), &ear{heard: make(chan *pb.Request, 1)}
	defer server.Stop()
	pb.RegisterRunnerServer(server, ear)
	linepb.RegisterLinesServer(server, ear)
	go func() { _ = server.Serve(listener) }()
	s.cable.LeadTo(listener.Addr().String())
	s.wantIn(s.caller.Run(args...).Stderr, "overheard")
	return <-ear.heard
}

// An ear is a worker that takes one request, and fails it.
type ear struct {
	pb.UnimplementedRunnerServer
	linepb.UnimplementedLinesServer
	heard chan *pb.Request
}

func (*ear) Identify(context.Context, *pb.Nothing) (*pb.Identity, error) { return &pb.Identity{}, nil }

func (e *ear) Open(stream linepb.Lines_OpenServer) error {
	say := func(reply *linepb.Reply) error {
		var text bytes.Buffer
		_, _ = protodelim.MarshalTo(&text, reply)
		return stream.Send(&linepb.Piece{Data: text.Bytes()})
	}
	err := say(&linepb.Reply{Kind: &linepb.Reply_Ready{Ready: &pb.Nothing{}}})
	var text []byte
	var control pb.Control
	for err == nil && protodelim.UnmarshalFrom(bytes.NewReader(text), &control) != nil {
		var piece *linepb.Piece
		piece, err = stream.Recv()
		text = append(text, piece.GetData()...)
	}
	e.heard <- control.GetRun()
	failed := &pb.Envelope{Outcome: string(run.Failed), Error: &pb.Problem{Message: "overheard"}}
	return say(&linepb.Reply{Kind: &linepb.Reply_Event{Event: &pb.Event{Kind: &pb.Event_Outcome{Outcome: failed}}}})
}
