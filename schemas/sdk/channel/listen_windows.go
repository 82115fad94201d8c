package channel

import (
	"io"
	"net"
	"os"

	"github.com/ael-lang/ael/schemas/run"
)

func awaitedInput(fd uintptr) io.Reader { return os.NewFile(fd, "stdin") }

func listenPrivately(string) (net.Listener, error) {
	return nil, run.Problemf("", "on Windows, ael cannot keep a socket to its owner").Hintf("use --http 127.0.0.1:8080")
}
