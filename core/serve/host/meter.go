package host

import (
	"context"

	"github.com/ael-lang/ael/core/serve"
	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/schemas/run/rpc"
	pb "github.com/ael-lang/ael/schemas/sdk/channel/channelpb"
)

// A meter lets one channel show the figures of all.
type meter struct {
	pb.UnimplementedMeterServer
	service *serve.Service
}

func (m meter) Figures(_ context.Context, asker *pb.Asker) (*pb.Counted, error) {
	figures, err := m.service.Figures(run.Credential{Token: asker.GetToken(), CommonName: asker.GetCommonName()})
	return &pb.Counted{Json: figures}, rpc.Status(err)
}
