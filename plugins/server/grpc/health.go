package main

import (
	"context"
	"slices"

	"google.golang.org/grpc"
	"google.golang.org/grpc/health"
	pb "google.golang.org/grpc/health/grpc_health_v1"

	"github.com/ael-lang/ael/schemas/run/rpc"
	"github.com/ael-lang/ael/schemas/run/runnerpb"
)

// registerHealth serves the standard service, with a Check that needs no token.
func (s *service) registerHealth(server *grpc.Server) {
	statuses := health.NewServer()
	for _, name := range []string{typedService, runnerpb.Runner_ServiceDesc.ServiceName} {
		statuses.SetServingStatus(name, pb.HealthCheckResponse_SERVING)
	}
	context.AfterFunc(s.draining, statuses.Shutdown)

	// As a stream, Check can answer a stranger without reading a message of any size.
	check := func(_ any, stream grpc.ServerStream) error {
		ctx, request := stream.Context(), &pb.HealthCheckRequest{}
		if _, err := s.runner.Identify(ctx, rpc.Presented(ctx)); err == nil {
			if err := stream.RecvMsg(request); err != nil {
				return err
			}
		}
		response, err := statuses.Check(ctx, request)
		if err != nil {
			return err
		}
		return stream.SendMsg(response)
	}
	description := pb.Health_ServiceDesc
	description.Methods = slices.DeleteFunc(slices.Clone(description.Methods), func(method grpc.MethodDesc) bool { return method.MethodName == "Check" })
	description.Streams = append(slices.Clip(description.Streams), grpc.StreamDesc{StreamName: "Check", Handler: check})
	receiving{server, s}.RegisterService(&description, statuses)
}
