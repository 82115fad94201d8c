package launch

import (
	"bytes"
	"crypto/sha256"
	"encoding"
	"fmt"
	"hash"
	"io"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
)

const partSize = 1 << 20

// A state is SHA-256 part of the way through a file.
type state interface {
	hash.Hash
	encoding.BinaryMarshaler
	encoding.BinaryUnmarshaler
}

// digestOf is the SHA-256 of a whole file, with the state before each of its parts.
//
// Given those states from an earlier time, it hashes all parts at once. They need
// not be trusted: a part counts only if the one before it ended in the state it began with.
func digestOf(file io.ReaderAt, size int64, hints []byte) (digest string, states []byte, err error) {
	whole := sha256.New().(state)
	now, _ := whole.MarshalBinary()
	parts := int((size + partSize - 1) / partSize)
	begins, ends := make([][]byte, parts), make([][]byte, parts)
	copy(begins, slices.Collect(slices.Chunk(hints, len(now))))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for part, begin := range begins {
		group.Go(func() error {
			ends[part], _ = hashPart(file, part, begin) // What fails is tried again below.
			return nil
		})
	}
	_ = group.Wait()
	for part, end := range ends {
		if end == nil || !bytes.Equal(begins[part], now) {
			if end, err = hashPart(file, part, now); err != nil {
				return "", nil, err
			}
		}
		states, now = append(states, now...), end
	}
	err = whole.UnmarshalBinary(now)
	return fmt.Sprintf("sha256:%x", whole.Sum(nil)), states, err
}

var buffers = sync.Pool{New: func() any { return new([64 << 10]byte) }}

func hashPart(file io.ReaderAt, part int, begin []byte) (end []byte, err error) {
	sum := sha256.New().(state)
	if err := sum.UnmarshalBinary(begin); err != nil {
		return nil, err
	}
	buffer := buffers.Get().(*[64 << 10]byte)
	defer buffers.Put(buffer)
	if _, err := io.CopyBuffer(sum, io.NewSectionReader(file, int64(part)*partSize, partSize), buffer[:]); err != nil {
		return nil, err
	}
	return sum.MarshalBinary()
}
