package sign

import (
	"bytes"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/opencontainers/go-digest"
	"github.com/sigstore/sigstore/pkg/signature/dsse"

	"github.com/ael-lang/ael/sign/keyid"
)

const (
	// BundleType is the media type of a signature.
	BundleType = "application/vnd.dev.sigstore.bundle.v0.3+json"
	// Predicate tells a signature from other statements that a key makes
	// about the same digest, such as a vulnerability report.
	Predicate = "https://sigstore.dev/cosign/sign/v1"

	statementType = "https://in-toto.io/Statement/v1"
	payloadType   = "application/vnd.in-toto+json"
)

type bundle struct {
	MediaType string `json:"mediaType"`
	Material  struct {
		PublicKey struct {
			Hint []byte `json:"hint"`
		} `json:"publicKey"`
	} `json:"verificationMaterial"`
	Envelope jsontext.Value `json:"dsseEnvelope"`
}

type statement struct {
	Type          string    `json:"_type"`
	Subjects      []subject `json:"subject"`
	PredicateType string    `json:"predicateType"`
	Predicate     struct{}  `json:"predicate"`
}

type subject struct {
	Digest map[digest.Algorithm]string `json:"digest"`
}

// Sign returns a bundle that vouches for the content with this digest.
func (s *Signer) Sign(content digest.Digest) ([]byte, error) {
	payload, err := json.Marshal(statement{
		Type:          statementType,
		Subjects:      []subject{{Digest: map[digest.Algorithm]string{content.Algorithm(): content.Encoded()}}},
		PredicateType: Predicate,
	})
	if err != nil {
		return nil, err
	}
	signed := bundle{MediaType: BundleType}
	if signed.Envelope, err = dsse.WrapSigner(s.signer, payloadType).SignMessage(bytes.NewReader(payload)); err != nil {
		return nil, err
	}
	if signed.Material.PublicKey.Hint, err = hex.DecodeString(strings.TrimPrefix(s.Public.ID, "sha256:")); err != nil {
		return nil, err
	}
	return json.Marshal(signed)
}

// Signed reports whether a bundle is this key's signature of that digest.
func (k Key) Signed(content digest.Digest, signature []byte) bool {
	var signed bundle
	if json.Unmarshal(signature, &signed) != nil {
		return false
	}
	var payload []byte
	verifier := dsse.WrapVerifier(k.verifier, dsse.WithExpectedPayloadType(payloadType), dsse.WithDecodedPayload(&payload))
	if verifier.VerifySignature(bytes.NewReader(signed.Envelope), nil) != nil {
		return false
	}
	var said statement
	if json.Unmarshal(payload, &said) != nil || said.PredicateType != Predicate {
		return false
	}
	return slices.ContainsFunc(said.Subjects, func(s subject) bool {
		return s.Digest[content.Algorithm()] == content.Encoded()
	})
}

// ClaimedSigner is the id of the key that a bundle names, or empty. It is for
// messages and listings: only [Key.Signed] shows that the claim is true.
func ClaimedSigner(signature []byte) string {
	var signed bundle
	if json.Unmarshal(signature, &signed) != nil || len(signed.Material.PublicKey.Hint) == 0 {
		return ""
	}
	return keyid.FromSum(signed.Material.PublicKey.Hint)
}
