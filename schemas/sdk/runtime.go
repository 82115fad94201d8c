package sdk

import (
	"context"
	"errors"
	"strings"

	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/ael-lang/ael/schemas/packpb"
)

// ServeRuntime is the whole of a runtime pack's main function.
func ServeRuntime(runtime Runtime) {
	Serve(func(server *grpc.Server, _ *plugin.GRPCBroker) { RegisterRuntime(server, runtime) })
}

// RegisterRuntime offers a runtime on a gRPC server.
func RegisterRuntime(server grpc.ServiceRegistrar, runtime Runtime) {
	packpb.RegisterRuntimeServer(server, runtimeServer{runtime: runtime})
	registerFunctions(server, runtime)
}

type runtimeServer struct {
	packpb.UnimplementedRuntimeServer
	runtime Runtime
}

func (s runtimeServer) Describe(context.Context, *packpb.DescribeRequest) (*packpb.DescribeResponse, error) {
	response := &packpb.DescribeResponse{}
	if claimer, ok := s.runtime.(Claimer); ok {
		response.Claims = claimer.Claims()
	}
	if drafter, ok := s.runtime.(Drafter); ok {
		drafting := drafter.Drafting()
		response.Interpreters, response.DraftFlags = drafting.Interpreters, drafting.Flags
	}
	return response, nil
}

func (s runtimeServer) Probe(_ context.Context, request *packpb.ProbeRequest) (*packpb.ProbeResponse, error) {
	p, err := s.runtime.Probe(declarationOf(request.GetDeclaration()))
	if err != nil {
		return nil, refuse(err)
	}
	return &packpb.ProbeResponse{
		Name: p.Name, Command: p.Command, Args: p.Args, Stdin: p.Stdin, Env: p.Env, Stderr: p.Stderr,
		Variables: p.Variables, VersionFiles: p.VersionFiles,
	}, nil
}

func (s runtimeServer) Plan(_ context.Context, request *packpb.PlanRequest) (*packpb.PlanResponse, error) {
	p, err := s.runtime.Plan(declarationOf(request.GetDeclaration()), string(request.GetProbed()))
	if err != nil {
		return nil, refuse(err)
	}
	return &packpb.PlanResponse{
		Version: p.Version, Command: p.Command, Args: p.Args, Env: p.Env,
		RuntimeDirs: p.RuntimeDirs, LinkedDirs: p.LinkedDirs, Libraries: p.Libraries,
		CodeDirs: p.CodeDirs, CodeFiles: p.CodeFiles, Nearby: p.Nearby, Commands: p.Commands, Watch: p.Watch,
		Adapter: p.Adapter, Function: p.Function, Terminal: p.Terminal, Waiting: p.Waiting.message(), Missing: p.Missing,
	}, nil
}

func declarationOf(d *packpb.Declaration) Declaration {
	return Declaration{
		Project: d.GetProject(), Dir: d.GetDir(), Program: d.GetProgram(), Command: d.GetCommand(),
		Entry: d.GetEntry(), Keywords: d.GetKeywords(), Version: d.GetVersion(), Flags: d.GetFlags(),
		Options: d.GetOptions(), Start: d.GetStart(), Memory: d.GetMemory(),
	}
}

func refuse(err error) error {
	detail := &packpb.Refusal{Message: strings.ToValidUTF8(err.Error(), "\uFFFD")}
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		detail.Field, detail.Hint = refusal.Field, refusal.Hint
	}
	refused, err := status.New(codes.FailedPrecondition, detail.Message).WithDetails(detail)
	if err != nil {
		return err
	}
	return refused.Err()
}

// AsRefusal returns the refusal in an error from a pack, or nil if the pack
// failed in another way.
func AsRefusal(err error) *Refusal {
	for _, detail := range status.Convert(err).Details() {
		if r, ok := detail.(*packpb.Refusal); ok {
			return &Refusal{Field: r.GetField(), Message: r.GetMessage(), Hint: r.GetHint()}
		}
	}
	return nil
}
