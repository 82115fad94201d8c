package launch

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestNoHintChangesADigest(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	for _, size := range []int{0, 1, partSize, partSize + 1, 3*partSize + 77} {
		signed := make([]byte, size)
		_, _ = random.Read(signed)
		_, own, _ := digestOf(bytes.NewReader(signed), int64(size), nil)
		files := [][]byte{signed, signed[:size/2], append(slices.Clone(signed), 0)}
		for at := 0; at < size; at += partSize {
			changed := slices.Clone(signed)
			changed[at] ^= 1
			files = append(files, changed)
		}
		for i, file := range files {
			for name, hints := range map[string][]byte{
				"none": nil, "the signed file's": own, "cut short": own[:len(own)/2], "too many": slices.Concat(own, own),
				"shifted": own[len(own)/4:], "rubbish": signed[:min(size, 1000)],
			} {
				got, states, err := digestOf(bytes.NewReader(file), int64(len(file)), hints)
				if want := fmt.Sprintf("sha256:%x", sha256.Sum256(file)); got != want || err != nil {
					t.Errorf("file %d of size %d, with hints %s: got %s, %v; want %s", i, size, name, got, err, want)
				}
				if i == 0 && !bytes.Equal(states, own) {
					t.Errorf("size %d: hints %s were not mended", size, name)
				}
			}
		}
	}
}
