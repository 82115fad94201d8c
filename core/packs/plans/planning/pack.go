package planning

import (
	"context"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/ael-lang/ael/core/box"
	"github.com/ael-lang/ael/core/packs"
	"github.com/ael-lang/ael/core/packs/launch"
	"github.com/ael-lang/ael/core/packs/plans"
	"github.com/ael-lang/ael/schemas/packpb"
	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/schemas/sdk"
)

// maxAnswer bounds what a pack or a probe may answer, in bytes.
const maxAnswer = 1 << 20

// A runtimePack is a running pack, whose every failure becomes a problem for users.
type runtimePack struct {
	*launch.Pack
	client packpb.RuntimeClient
}

func startPack(ctx context.Context, installed *packs.Installed, policy box.Policy) (*runtimePack, error) {
	if installed.Kind != "runtime" {
		return nil, run.Problemf(run.Unavailable, "%s is a %s pack, and runs no programs", installed.Name, installed.Kind).
			Hintf("name a runtime pack, such as execution/process")
	}
	pack, err := launch.Start(ctx, installed, launch.Options{Box: &policy})
	if err != nil {
		return nil, err
	}
	return &runtimePack{Pack: pack, client: packpb.NewRuntimeClient(pack.Conn)}, nil
}

func (p *runtimePack) describe(ctx context.Context) (plans.Description, error) {
	response, err := ask(ctx, p, p.client.Describe, &packpb.DescribeRequest{})
	return plans.Description{Claims: response.GetClaims(), Interpreters: response.GetInterpreters(), DraftFlags: response.GetDraftFlags()}, err
}

func (p *runtimePack) probe(ctx context.Context, d *packpb.Declaration) (*packpb.ProbeResponse, error) {
	return ask(ctx, p, p.client.Probe, &packpb.ProbeRequest{Declaration: d})
}

func (p *runtimePack) plan(ctx context.Context, d *packpb.Declaration, probed string) (*packpb.PlanResponse, error) {
	return ask(ctx, p, p.client.Plan, &packpb.PlanRequest{Declaration: d, Probed: []byte(probed)})
}

func ask[Request, Response any](ctx context.Context, p *runtimePack,
	method func(context.Context, *Request, ...grpc.CallOption) (*Response, error), request *Request,
) (*Response, error) {
	ctx, cancel := context.WithTimeout(ctx, launch.Patience)
	defer cancel()
	response, err := method(ctx, request, grpc.MaxCallRecvMsgSize(maxAnswer))
	if err == nil {
		return response, nil
	}
	if refusal := sdk.AsRefusal(err); refusal != nil {
		return nil, plans.Blame(refusal.Field, &run.Problem{Outcome: run.Unavailable, Message: refusal.Message, Hint: refusal.Hint})
	}
	switch failure := status.Convert(err); failure.Code() {
	case codes.DeadlineExceeded:
		return nil, p.Fault("did not answer within %s", launch.Patience)
	case codes.Unavailable:
		p.Close() // Its last words are then all there.
		return nil, p.Fault("crashed")
	default:
		return nil, p.Fault("gave no usable answer: %.300s", failure.Message())
	}
}
