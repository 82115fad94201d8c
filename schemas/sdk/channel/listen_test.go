//go:build unix

package channel

import (
	"net"
	"os"
	"strings"
	"testing"

	pb "github.com/ael-lang/ael/schemas/sdk/channel/channelpb"
)

func bindOne(t *testing.T, network, address string) (*Host, error) {
	host, _, err := bind(&pb.Config{Endpoints: []*pb.Endpoint{{Name: "x", Network: network, Address: address}}})
	if err == nil {
		t.Cleanup(host.close)
	}
	return host, err
}

func TestOnlyLoopbackIsServedInTheClear(t *testing.T) {
	if _, err := bindOne(t, "tcp", "127.0.0.1:0"); err != nil {
		t.Fatal(err)
	}
	for _, address := range []string{":0", "0.0.0.0:0", "[::]:0"} {
		if _, err := bindOne(t, "tcp", address); err == nil || !strings.Contains(err.Error(), "in the clear") {
			t.Errorf("%s: got %v", address, err)
		}
	}
}

func TestASocketIsItsOwnersAndReplacesOnlyADeadOne(t *testing.T) {
	t.Chdir(t.TempDir())
	first, err := bindOne(t, "unix", "s")
	if err != nil {
		t.Fatal(err)
	}
	if info, err := os.Stat("s"); err != nil || info.Mode().Perm() != 0o600 {
		t.Fatalf("got %v, %v", info, err)
	}
	if _, err := bindOne(t, "unix", "s"); err == nil {
		t.Fatal("a live socket was replaced")
	}
	first.Listeners[0].Listener.(*net.UnixListener).SetUnlinkOnClose(false)
	first.close()
	if _, err := bindOne(t, "unix", "s"); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile("notes", nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := bindOne(t, "unix", "notes"); err == nil {
		t.Fatal("a file was replaced")
	}
}
