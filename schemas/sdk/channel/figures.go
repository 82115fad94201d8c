package channel

import (
	"context"

	"github.com/go-json-experiment/json"

	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/schemas/run/rpc"
	pb "github.com/ael-lang/ael/schemas/sdk/channel/channelpb"
)

// Figures asks the core what it has counted for the holder of a token or certificate.
func (h *Host) Figures(ctx context.Context, caller run.Credential) (figures run.Figures, err error) {
	counted, err := h.meter.Figures(ctx, &pb.Asker{Token: caller.Token, CommonName: caller.CommonName})
	if err != nil {
		return figures, rpc.FromStatus(ctx, err)
	}
	err = json.Unmarshal(counted.GetJson(), &figures)
	return figures, err
}
