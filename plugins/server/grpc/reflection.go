package main

import (
	"context"

	"google.golang.org/grpc"
	"google.golang.org/grpc/reflection"
	v1 "google.golang.org/grpc/reflection/grpc_reflection_v1"
	"google.golang.org/grpc/reflection/grpc_reflection_v1alpha"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	"github.com/ael-lang/ael/schemas/callproto"
	"github.com/ael-lang/ael/schemas/run/rpc"
)

// registerReflection shows each caller the methods that it may call, as they are now.
// Many clients still ask in v1alpha, whose messages are those of v1.
func (s *service) registerReflection(server *grpc.Server) {
	handler := func(_ any, stream grpc.ServerStream) error {
		view, err := s.viewOf(stream.Context(), server)
		if err != nil {
			return rpc.Status(err)
		}
		return reflection.NewServerV1(reflection.ServerOptions{Services: view, DescriptorResolver: view}).
			ServerReflectionInfo(&grpc.GenericServerStream[v1.ServerReflectionRequest, v1.ServerReflectionResponse]{ServerStream: stream})
	}
	for _, description := range []grpc.ServiceDesc{v1.ServerReflection_ServiceDesc, grpc_reflection_v1alpha.ServerReflection_ServiceDesc} {
		only := description.Streams[0]
		only.Handler = handler
		description.Streams = []grpc.StreamDesc{only}
		server.RegisterService(&description, nil)
	}
}

// A view is one caller's typed service, in front of the descriptors that are compiled in.
type view struct {
	server    *grpc.Server
	described *callproto.File
	typed     protoregistry.Files
}

func (s *service) viewOf(ctx context.Context, server *grpc.Server) (*view, error) {
	calls, err := s.runner.List(ctx, rpc.Presented(ctx))
	if err != nil {
		return nil, err
	}
	described, err := callproto.Describe(calls)
	if err != nil {
		return nil, err
	}
	file, err := protodesc.NewFile(fileDescriptor(described), nil)
	if err != nil {
		return nil, err
	}
	v := &view{server: server, described: described}
	return v, v.typed.RegisterFile(file)
}

func (v *view) GetServiceInfo() map[string]grpc.ServiceInfo {
	services := v.server.GetServiceInfo()
	for _, each := range v.described.Services {
		services[v.described.Package+"."+each.Name] = grpc.ServiceInfo{}
	}
	return services
}

func (v *view) FindFileByPath(path string) (protoreflect.FileDescriptor, error) {
	if file, err := v.typed.FindFileByPath(path); err == nil {
		return file, nil
	}
	return protoregistry.GlobalFiles.FindFileByPath(path)
}

func (v *view) FindDescriptorByName(name protoreflect.FullName) (protoreflect.Descriptor, error) {
	if descriptor, err := v.typed.FindDescriptorByName(name); err == nil {
		return descriptor, nil
	}
	return protoregistry.GlobalFiles.FindDescriptorByName(name)
}
