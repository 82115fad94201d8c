package main

import (
	"strings"

	pb "google.golang.org/protobuf/types/descriptorpb"

	"github.com/ael-lang/ael/schemas/callproto"
)

// The numbers, in descriptor.proto, of the fields that lead to a comment's place.
const (
	messagesOfFile   = 4
	servicesOfFile   = 6
	fieldsOfMessage  = 2
	methodsOfService = 2
)

// fileDescriptor is what a compiler makes of described.Text().
func fileDescriptor(described *callproto.File) *pb.FileDescriptorProto {
	file := &pb.FileDescriptorProto{
		Name: new(strings.ReplaceAll(described.Package, ".", "/") + ".proto"), Package: &described.Package, Syntax: new("proto3"),
		SourceCodeInfo: &pb.SourceCodeInfo{},
	}
	comment := func(text string, path ...int32) {
		if text != "" {
			file.SourceCodeInfo.Location = append(file.SourceCodeInfo.Location, &pb.SourceCodeInfo_Location{
				Path: path, Span: []int32{0, 0, 0}, LeadingComments: new(" " + strings.ReplaceAll(text, "\n", "\n ") + "\n"),
			})
		}
	}
	for at, each := range described.Services {
		service := &pb.ServiceDescriptorProto{Name: &each.Name}
		file.Service = append(file.Service, service)
		comment(each.Comment, servicesOfFile, int32(at))
		for i, method := range each.Methods {
			service.Method = append(service.Method, &pb.MethodDescriptorProto{
				Name: &method.Name, InputType: new(method.Request.FullName()), OutputType: new(method.Response.FullName()),
			})
			if method.Streams() {
				service.Method[i].ServerStreaming = new(true)
			}
			comment(method.Call.Description, servicesOfFile, int32(at), methodsOfService, int32(i))
		}
	}
	for i, message := range described.Messages {
		file.MessageType = append(file.MessageType, messageDescriptor(message))
		comment(message.Comment, messagesOfFile, int32(i))
		for j, field := range message.Fields {
			comment(field.Comment, messagesOfFile, int32(i), fieldsOfMessage, int32(j))
		}
	}
	return file
}

func messageDescriptor(message *callproto.Message) *pb.DescriptorProto {
	out := &pb.DescriptorProto{Name: &message.Name}
	for _, field := range message.Fields {
		each := fieldDescriptor(field)
		switch {
		case field.Optional():
			each.Proto3Optional, each.OneofIndex = new(true), new(int32(len(out.OneofDecl)))
			out.OneofDecl = append(out.OneofDecl, &pb.OneofDescriptorProto{Name: new("_" + field.Name)})
		case field.Label == callproto.Map:
			entry := &pb.DescriptorProto{Name: new(entryName(field.Name)), Options: &pb.MessageOptions{MapEntry: new(true)}}
			for _, part := range mapEntry(field).Fields {
				entry.Field = append(entry.Field, fieldDescriptor(part))
			}
			out.NestedType = append(out.NestedType, entry)
			each.Type, each.TypeName = pb.FieldDescriptorProto_TYPE_MESSAGE.Enum(), new(message.FullName()+"."+entry.GetName())
		}
		out.Field = append(out.Field, each)
	}
	return out
}

func fieldDescriptor(field *callproto.Field) *pb.FieldDescriptorProto {
	out := &pb.FieldDescriptorProto{Name: &field.Name, JsonName: &field.Key, Number: &field.Number, Label: pb.FieldDescriptorProto_LABEL_REPEATED.Enum()}
	if field.Label == callproto.Single {
		out.Label = pb.FieldDescriptorProto_LABEL_OPTIONAL.Enum()
	}
	if field.Type == callproto.Nested {
		out.Type, out.TypeName = pb.FieldDescriptorProto_TYPE_MESSAGE.Enum(), new(field.Message.FullName())
	} else {
		out.Type = pb.FieldDescriptorProto_Type(pb.FieldDescriptorProto_Type_value["TYPE_"+strings.ToUpper(field.TypeName())]).Enum()
	}
	return out
}

// mapEntry is the message in which one key and its value travel.
func mapEntry(field *callproto.Field) *callproto.Message {
	return &callproto.Message{Fields: []*callproto.Field{
		{Name: "key", Key: "key", Number: 1, Type: callproto.String},
		{Name: "value", Key: "value", Number: 2, Type: field.Type, Message: field.Message},
	}}
}

// entryName is the name that protobuf requires of a map's entries.
func entryName(field string) (name string) {
	for word := range strings.SplitSeq(field, "_") {
		if word != "" {
			name += strings.ToUpper(word[:1]) + word[1:]
		}
	}
	return name + "Entry"
}
