package messages

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"strings"
	"testing"

	"github.com/ael-lang/ael/schemas/run"
)

// A sleeper's runs last until they are cancelled.
type sleeper struct{ run.Runner }

func (sleeper) Identify(_ context.Context, caller run.Credential) (*run.Identity, error) {
	return &run.Identity{Name: caller.Token, MaxInput: 1 << 20}, nil
}

func (sleeper) Run(ctx context.Context, _ *run.Request, live run.Live) (*run.Envelope, error) {
	live.Events(run.Event{Kind: run.EventAccepted})
	<-ctx.Done()
	return &run.Envelope{Outcome: run.Cancelled}, nil
}

func TestOneCallersMessagesAreBoundedOverAllItsConnections(t *testing.T) {
	var room Room
	if err := (&Share{Room: &room}).Grow(&run.Identity{Name: "ann"}, MostHeld-5*Small); err != nil {
		t.Fatal(err)
	}
	connect := func(caller string) func(message, want string) {
		client, server := net.Pipe()
		t.Cleanup(func() { client.Close() })
		go (&Conversation{Runner: sleeper{}, Caller: run.Credential{Token: caller}, Link: Lines(server, server), Room: &room}).Serve(t.Context())
		replies := bufio.NewReader(client)
		return func(message, want string) {
			t.Helper()
			fmt.Fprintln(client, message)
			if got, err := replies.ReadString('\n'); err != nil || !strings.Contains(got, want) {
				t.Fatalf("want %s, got %s, %v", want, got, err)
			}
		}
	}
	long := `{"call":"x","ref":7,"input":"` + strings.Repeat("x", 3*Small) + `"}`
	first, second := connect("ann"), connect("ann")
	first(long, "accepted")
	second(long, `{"ref":7,"error":{"code":"no_room"`)
	connect("bob")(long, "accepted")
	first(`{"ref":7,"cancel":true}`, "cancelled")
	second(long, "accepted")
}
