package main

import (
	"context"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/schemas/run/linepb"
	"github.com/ael-lang/ael/schemas/run/rpc"
)

// join leads one of the core's lines to the worker, until either ends it.
func (p *peer) join(line *rpc.Line, _ run.Credential) {
	ctx, hangUp := context.WithCancel(context.Background())
	defer hangUp()
	stream, err := p.openLine(ctx)
	if err != nil {
		line.Refuse(run.AsProblem(err, run.Unavailable))
		return
	}
	go func() {
		defer hangUp()
		line.SendTo(stream)
	}()
	_ = line.TakeFrom(stream) // The core sees the line end, and asks about its run.
}

// openLine returns once the worker has accepted the line.
func (p *peer) openLine(ctx context.Context) (linepb.Lines_OpenClient, error) {
	if err := p.reach(ctx); err != nil {
		return nil, err
	}
	stream, err := linepb.NewLinesClient(p.conn).Open(ctx)
	if err == nil {
		if header, _ := stream.Header(); header != nil {
			return stream, nil
		}
		_, err = stream.Recv() // With no header, this says why.
	}
	if status.Code(err) == codes.Unimplemented {
		return nil, run.Problemf(run.Unavailable, "the server at %s is not a worker", p.address).Hintf("%s", run.NoWorkerHint)
	}
	return nil, p.whyNot(rpc.FromStatus(ctx, err))
}
