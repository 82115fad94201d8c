package main

import (
	"context"

	"github.com/ael-lang/ael/schemas/run/linepb"
	"github.com/ael-lang/ael/schemas/run/rpc"
)

// lines joins each line that a caller opens to the core of a worker or a host.
type lines struct {
	linepb.UnimplementedLinesServer
	core     rpc.LineSocket
	draining context.Context
}

func (s lines) Open(stream linepb.Lines_OpenServer) error {
	line, err := s.core.Dial(stream.Context(), rpc.Presented(stream.Context()))
	if err != nil {
		return err
	}
	defer line.Close()
	defer context.AfterFunc(s.draining, line.Finish)()
	defer context.AfterFunc(stream.Context(), line.Close)()
	go func() {
		_ = line.TakeFrom(stream) // Whatever ended it, the core may still have something to say.
		line.Finish()
	}()
	line.SendTo(stream)
	return nil
}
