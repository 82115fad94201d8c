package sign

import (
	"bytes"
	"errors"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/opencontainers/go-digest"
	"github.com/sigstore/sigstore/pkg/signature/dsse"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestASignatureHoldsForOneKeyAndOneDigest(t *testing.T) {
	signer, other, content := must(NewSigner()), must(NewSigner()), digest.FromString("pack")
	signature := must(signer.Sign(content))
	if !signer.Public.Signed(content, signature) || ClaimedSigner(signature) != signer.Public.ID {
		t.Error("the signer's own key is not recognised")
	}
	if other.Public.Signed(content, signature) {
		t.Error("another key verifies it")
	}
	if signer.Public.Signed(digest.FromString("another pack"), signature) {
		t.Error("it holds for another digest")
	}
}

func TestNoPartOfASignatureVerifies(t *testing.T) {
	signer, content := must(NewSigner()), digest.FromString("pack")
	signature := must(signer.Sign(content))
	for end := range signature {
		if signer.Public.Signed(content, signature[:end]) {
			t.Fatalf("its first %d bytes verify", end)
		}
	}
}

func TestAnAttestationIsNotASignature(t *testing.T) {
	signer, content := must(NewSigner()), digest.FromString("pack")
	for predicate, want := range map[string]bool{Predicate: true, "https://cosign.sigstore.dev/attestation/vuln/v1": false} {
		payload := must(json.Marshal(statement{PredicateType: predicate, Subjects: []subject{{map[digest.Algorithm]string{"sha256": content.Encoded()}}}}))
		envelope := must(dsse.WrapSigner(signer.signer, payloadType).SignMessage(bytes.NewReader(payload)))
		if got := signer.Public.Signed(content, must(json.Marshal(bundle{Envelope: envelope}))); got != want {
			t.Errorf("%s: verified is %v", predicate, got)
		}
	}
}

func TestAPrivateKeyIsEncryptedEvenWithNoPassword(t *testing.T) {
	private, public, err := GenerateKeys(nil)
	if err != nil || !bytes.Contains(private, []byte("ENCRYPTED SIGSTORE PRIVATE KEY")) {
		t.Fatal(err, string(private))
	}
	if signer := must(ParseSigner(private, func() ([]byte, error) { return nil, nil })); signer.Public.ID != must(ParseKey(public)).ID {
		t.Error("the two files are not a pair")
	}
	refused := errors.New("no terminal")
	if _, err := ParseSigner(private, func() ([]byte, error) { return nil, refused }); !errors.Is(err, refused) {
		t.Errorf("got %v", err)
	}
}

func TestWhatIsNotOnePublicKeyIsRefused(t *testing.T) {
	public := string(must(NewSigner()).Public.PEM)
	for text, want := range map[string]string{
		"":              "not a public key",
		public + public: "more than one",
		strings.ReplaceAll(public, "PUBLIC KEY", "EC PRIVATE KEY"):     "private key",
		strings.ReplaceAll(public, "PUBLIC KEY", "CERTIFICATE"):        "certificate",
		"-----BEGIN PUBLIC KEY-----\nAAAA\n-----END PUBLIC KEY-----\n": "damaged",
	} {
		if _, err := ParseKey([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
	if must(ParseKey([]byte(strings.ReplaceAll(public, "\n", "\r\n")))).ID != must(ParseKey([]byte(public))).ID {
		t.Error("CRLF changes a key's id")
	}
}
