// Package keyid names public keys. It parses no key and links no signing
// library, so that every call can afford to check who signed its pack.
package keyid

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/pem"
	"errors"
	"strings"
)

// Of returns "sha256:" and the digest of the key in a PEM file.
func Of(publicPEM []byte) (string, error) {
	block, rest := pem.Decode(publicPEM)
	switch {
	case block == nil:
		return "", errors.New("it is not a public key in PEM form")
	case strings.Contains(block.Type, "PRIVATE"):
		return "", errors.New("it is a private key, where the public one is needed")
	case block.Type != "PUBLIC KEY":
		return "", errors.New("it holds a " + strings.ToLower(block.Type) + ", not a public key")
	}
	if second, _ := pem.Decode(rest); second != nil {
		return "", errors.New("it holds more than one key, where each needs a file of its own")
	}
	sum := sha256.Sum256(block.Bytes)
	return FromSum(sum[:]), nil
}

// FromSum writes a key's SHA-256 digest as an id.
func FromSum(sum []byte) string { return "sha256:" + hex.EncodeToString(sum) }

// Short abbreviates an id, or any other digest, for people.
func Short(id string) string { return id[:min(len(id), len("sha256:")+12)] }
