// Package sign signs a digest and verifies such a signature, with the keys and
// the bundles of cosign 3. Trust comes from the caller's keys alone: nothing
// here uses the network.
package sign

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"fmt"

	"github.com/sigstore/sigstore/pkg/cryptoutils"
	"github.com/sigstore/sigstore/pkg/signature"

	"github.com/ael-lang/ael/sign/keyid"
)

// A Key is a public key that is trusted to sign.
type Key struct {
	// ID is as [keyid.Of] gives it.
	ID       string
	PEM      []byte
	verifier signature.Verifier
}

// ParseKey reads a public key in PEM form.
func ParseKey(publicPEM []byte) (Key, error) {
	id, err := keyid.Of(publicPEM)
	if err != nil {
		return Key{}, err
	}
	public, err := cryptoutils.UnmarshalPEMToPublicKey(publicPEM)
	if err != nil {
		return Key{}, fmt.Errorf("it is damaged: %w", err)
	}
	verifier, err := signature.LoadDefaultVerifier(public)
	return Key{ID: id, PEM: publicPEM, verifier: verifier}, err
}

// A Signer holds a private key.
type Signer struct {
	Public Key
	signer signature.Signer
}

// NewSigner makes a key that lasts only as long as this process.
func NewSigner() (*Signer, error) {
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	return signerOf(private)
}

// ParseSigner reads a private key in PEM form. It asks for the password only
// if the key is encrypted.
func ParseSigner(privatePEM []byte, password func() ([]byte, error)) (*Signer, error) {
	private, err := cryptoutils.UnmarshalPEMToPrivateKey(privatePEM, func(bool) ([]byte, error) {
		text, err := password()
		return orEmpty(text), err
	})
	if err != nil {
		return nil, err
	}
	return signerOf(private)
}

func signerOf(private crypto.PrivateKey) (*Signer, error) {
	signer, err := signature.LoadDefaultSigner(private)
	if err != nil {
		return nil, err
	}
	public, err := signer.PublicKey()
	if err != nil {
		return nil, err
	}
	publicPEM, err := cryptoutils.MarshalPublicKeyToPEM(public)
	if err != nil {
		return nil, err
	}
	key, err := ParseKey(publicPEM)
	return &Signer{Public: key, signer: signer}, err
}

// GenerateKeys makes a pair of key files. The private one is encrypted, even
// under an empty password, as cosign expects.
func GenerateKeys(password []byte) (privatePEM, publicPEM []byte, err error) {
	return cryptoutils.GeneratePEMEncodedECDSAKeyPair(elliptic.P256(), cryptoutils.StaticPasswordFunc(orEmpty(password)))
}

// To sigstore, a nil password means a key that is not encrypted.
func orEmpty(password []byte) []byte { return append([]byte{}, password...) }
