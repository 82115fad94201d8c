package sdk

import (
	"context"

	"github.com/go-json-experiment/json"
	"google.golang.org/grpc"

	"github.com/ael-lang/ael/schemas/packpb"
	"github.com/ael-lang/ael/schemas/toolchain"
)

// A Wrapper is a [Runtime] whose language can be written in a .ael file.
type Wrapper interface {
	// Wrap writes a program around the functions, for the runtime of that version.
	Wrap(unit *toolchain.Unit, version string) (toolchain.Wrapper, error)
}

func registerFunctions(server grpc.ServiceRegistrar, runtime Runtime) {
	if wrapper, ok := runtime.(Wrapper); ok {
		packpb.RegisterFunctionsServer(server, functionsServer{wrapper: wrapper})
	}
}

type functionsServer struct {
	packpb.UnimplementedFunctionsServer
	wrapper Wrapper
}

func (s functionsServer) Wrap(_ context.Context, request *packpb.WrapRequest) (*packpb.WrapResponse, error) {
	var unit toolchain.Unit
	if err := json.Unmarshal(request.GetUnit(), &unit); err != nil {
		return nil, err
	}
	wrapper, err := s.wrapper.Wrap(&unit, request.GetVersion())
	if err != nil {
		return nil, refuse(err)
	}
	encoded, err := json.Marshal(wrapper)
	return &packpb.WrapResponse{Wrapper: encoded}, err
}
