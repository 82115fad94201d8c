package rpc

import (
	"errors"
	"math"
	"slices"

	"google.golang.org/grpc/encoding"
	"google.golang.org/grpc/encoding/proto"
	"google.golang.org/grpc/mem"

	pb "github.com/ael-lang/ael/schemas/run/runnerpb"
)

// As one message, a large value would be held four more times: marshalled, as frames,
// joined and unmarshalled. So on a kept stream it follows its message, in raw pieces.
const valuePiece = 32 << 10 // The largest that gRPC's pool has a fitting buffer for.

// A piece is sent as it is. One that is received is appended to it, within its capacity.
type piece []byte

// pieceCodec is protobuf's, but for pieces.
type pieceCodec struct{ encoding.CodecV2 }

func withPieces() pieceCodec { return pieceCodec{encoding.GetCodecV2(proto.Name)} }

func (c pieceCodec) Marshal(message any) (mem.BufferSlice, error) {
	if raw, ok := message.(piece); ok {
		return mem.BufferSlice{mem.Copy(raw, mem.DefaultBufferPool())}, nil // It is written out after its sender has gone on.
	}
	return c.CodecV2.Marshal(message)
}

func (c pieceCodec) Unmarshal(data mem.BufferSlice, message any) error {
	raw, ok := message.(*piece)
	if !ok {
		return c.CodecV2.Unmarshal(data, message)
	}
	had := len(*raw)
	if data.Len() > cap(*raw)-had {
		return errors.New("a value is larger than was announced")
	}
	*raw = (*raw)[:had+data.Len()]
	data.CopyTo((*raw)[had:])
	return nil
}

// valueIn finds the input or result of a message, if it has one, and the count of the bytes that follow it.
func valueIn(message any) (value *[]byte, following *int64) {
	if control, ok := message.(*pb.Control); ok && control.GetRun() != nil {
		return &control.GetRun().Input, &control.Following
	}
	if event, ok := message.(*pb.Event); ok && event.GetOutcome() != nil {
		return &event.GetOutcome().Result, &event.Following
	}
	return nil, nil
}

// sendInPieces takes a large value out of the message.
func sendInPieces(send func(any) error, message any) error {
	value, following := valueIn(message)
	if value == nil || len(*value) <= valuePiece {
		return send(message)
	}
	whole := piece(*value)
	*value, *following = nil, int64(len(whole))
	if err := send(message); err != nil {
		return err
	}
	for each := range slices.Chunk(whole, valuePiece) {
		if err := send(each); err != nil {
			return err
		}
	}
	return nil
}

func receiveInPieces[Message any](receive func(any) error) (*Message, error) {
	message := new(Message)
	if err := receive(message); err != nil {
		return nil, err
	}
	value, following := valueIn(message)
	if value == nil || *following <= 0 {
		return message, nil
	}
	whole := make(piece, 0, min(*following, math.MaxInt32))
	for int64(len(whole)) < *following {
		if err := receive(&whole); err != nil {
			return nil, err
		}
	}
	*value = whole
	return message, nil
}
