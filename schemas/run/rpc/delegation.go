package rpc

import (
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/ael-lang/ael/schemas/run"
	pb "github.com/ael-lang/ael/schemas/run/runnerpb"
)

func delegationToProto(d *run.Delegation) *pb.Delegation {
	if d == nil {
		return nil
	}
	p := d.Permissions
	return &pb.Delegation{
		Id: d.ID, Tenant: valid(d.Tenant), Remaining: durationpb.New(time.Duration(d.Remaining)),
		Approved: d.Approved, Again: d.Again, Reads: d.Reads, Writes: d.Writes, Files: filesToProto(d.Files),
		Permissions: &pb.Permissions{
			Unconfined: p.Unconfined, Read: p.Read, Write: p.Write, Network: p.Network, AnyNetwork: p.AnyNetwork,
			Sockets: p.Sockets, Devices: p.Devices, NoSpawn: p.NoSpawn,
		},
	}
}

func delegationFromProto(d *pb.Delegation) *run.Delegation {
	if d == nil {
		return nil
	}
	p := d.GetPermissions()
	return &run.Delegation{
		ID: d.GetId(), Tenant: d.GetTenant(), Remaining: run.Duration(d.GetRemaining().AsDuration()),
		Approved: d.GetApproved(), Again: d.GetAgain(), Reads: d.GetReads(), Writes: d.GetWrites(), Files: filesFromProto(d.GetFiles()),
		Permissions: run.Permissions{
			Unconfined: p.GetUnconfined(), Read: p.GetRead(), Write: p.GetWrite(), Network: p.GetNetwork(), AnyNetwork: p.GetAnyNetwork(),
			Sockets: p.GetSockets(), Devices: p.GetDevices(), NoSpawn: p.GetNoSpawn(),
		},
	}
}

func filesToProto(files []run.File) (sent []*pb.File) {
	for _, f := range files {
		sent = append(sent, &pb.File{Field: f.Field, Name: f.Name, Below: f.Below, Folder: f.Folder, Executable: f.Executable, Data: f.Data})
	}
	return sent
}

func filesFromProto(sent []*pb.File) (files []run.File) {
	for _, f := range sent {
		files = append(files, run.File{
			Field: f.GetField(), Name: f.GetName(), Below: f.GetBelow(), Folder: f.GetFolder(), Executable: f.GetExecutable(), Data: f.GetData(),
		})
	}
	return files
}
