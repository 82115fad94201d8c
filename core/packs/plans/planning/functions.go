package planning

import (
	"context"
	"maps"
	"path/filepath"
	"slices"

	"github.com/go-json-experiment/json"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/ael-lang/ael/schemas/packpb"
	"github.com/ael-lang/ael/schemas/toolchain"
)

// maxWrapper is a few times the largest .ael file, which a wrapper holds whole.
const maxWrapper = 32 << 20

func (p *runtimePack) wrap(ctx context.Context, unit *toolchain.Unit, version string) (*toolchain.Wrapper, error) {
	encoded, err := json.Marshal(unit)
	if err != nil {
		return nil, err
	}
	method := func(ctx context.Context, request *packpb.WrapRequest, _ ...grpc.CallOption) (*packpb.WrapResponse, error) {
		response, err := packpb.NewFunctionsClient(p.Conn).Wrap(ctx, request, grpc.MaxCallRecvMsgSize(maxWrapper))
		if status.Code(err) == codes.Unimplemented {
			err = status.Error(codes.Unimplemented, "it runs programs, but cannot build the functions of a .ael file")
		}
		return response, err
	}
	response, err := ask(ctx, p, method, &packpb.WrapRequest{Unit: encoded, Version: version})
	if err != nil {
		return nil, err
	}
	var wrapper toolchain.Wrapper
	if err := json.Unmarshal(response.GetWrapper(), &wrapper); err != nil {
		return nil, p.Fault("gave no usable wrapper: %v", err)
	}
	// Each path stays in the build's folder, or in the runtime's.
	build := wrapper.Build
	for _, path := range append(slices.Collect(maps.Keys(wrapper.Files)), wrapper.Program, build.Program, build.Tool, build.Each) {
		if path != "" && !filepath.IsLocal(path) {
			return nil, p.Fault("named %q, which is outside the build and the runtime", path)
		}
	}
	return &wrapper, nil
}
