package client

import (
	"cmp"
	"context"
	"net"
	"net/url"
	"os"
	"strings"

	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/credentials"

	"github.com/ael-lang/ael/schemas/run"
)

// TokenVariable holds TOKEN@HOST:PORT or USER:PASSWORD@HOST:PORT, or several
// with commas. The host is part of it so that a project, which names its
// registries, cannot have a token sent elsewhere.
const TokenVariable = "AEL_REGISTRY_TOKEN"

// credentialFor looks in the environment, and then in Docker's credential store.
func credentialFor(address *url.URL) (auth.CredentialFunc, error) {
	token, err := tokenFor(address)
	if token == "" {
		return fromDocker, err
	}
	return auth.StaticCredential(address.Host, basic(token)), nil
}

// tokenFor is empty if the variable has none for that host and port.
func tokenFor(address *url.URL) (string, error) {
	for entry := range strings.SplitSeq(os.Getenv(TokenVariable), ",") {
		entry = strings.TrimSpace(entry)
		if entry == "" {
			continue
		}
		at := strings.LastIndexByte(entry, '@')
		if at < 1 || at == len(entry)-1 {
			return "", run.Problemf("", "$%s has a token that does not say which host it is for", TokenVariable).
				Hintf("write it as TOKEN@%s, and several with commas between them", hostAndPort(address))
		}
		if strings.EqualFold(hostAndPort(&url.URL{Scheme: "https", Host: entry[at+1:]}), hostAndPort(address)) {
			return entry[:at], nil
		}
	}
	return "", nil
}

func basic(token string) auth.Credential {
	if user, password, _ := strings.Cut(token, ":"); user != "" && password != "" {
		return auth.Credential{Username: user, Password: password}
	}
	return auth.Credential{Username: "ael", Password: token}
}

func fromDocker(ctx context.Context, host string) (auth.Credential, error) {
	store, err := credentials.NewStoreFromDocker(credentials.StoreOptions{})
	if err != nil {
		return auth.EmptyCredential, err
	}
	return credentials.Credential(store)(ctx, host)
}

func hostAndPort(address *url.URL) string {
	usual := "443"
	if address.Scheme == "http" {
		usual = "80"
	}
	return net.JoinHostPort(address.Hostname(), cmp.Or(address.Port(), usual))
}
