package client

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

// listening is a registry that wants a password, and keeps the last one that it is given.
func listening(t *testing.T) (server *httptest.Server, password *string) {
	password = new(string)
	server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		_, *password, _ = request.BasicAuth()
		w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
		w.WriteHeader(http.StatusUnauthorized)
	}))
	t.Cleanup(server.Close)
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	return server, password
}

func ask(t *testing.T, address string) string {
	registry, err := Open(address)
	if err == nil {
		_, err = registry.Names(t.Context())
	}
	problem := Explain(registry, err)
	return problem.Message + "\n" + problem.Hint
}

func TestATokenGoesOnlyToItsHostAndPort(t *testing.T) {
	ours, oursGot := listening(t)
	other, otherGot := listening(t)
	redirecting := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if _, _, given := request.BasicAuth(); given {
			http.Redirect(w, request, other.URL+request.URL.Path, http.StatusTemporaryRedirect)
			return
		}
		ours.Config.Handler.ServeHTTP(w, request)
	}))
	defer redirecting.Close()
	t.Setenv(TokenVariable, "first@"+redirecting.Listener.Addr().String()+", se@cret@"+ours.Listener.Addr().String())

	if said := ask(t, ours.URL); *oursGot != "se@cret" || !strings.Contains(said, "did not accept the token") {
		t.Errorf("its own host got %q: %s", *oursGot, said)
	}
	for _, address := range []string{other.URL, redirecting.URL} {
		if said := ask(t, address); *otherGot != "" || !strings.Contains(said, TokenVariable+"=TOKEN@127.0.0.1:") {
			t.Errorf("through %s, another port got %q: %s", address, *otherGot, said)
		}
	}
}

func TestATokenWithNoHostIsRefusedAndNotShown(t *testing.T) {
	server, got := listening(t)
	t.Setenv(TokenVariable, "hunter2")
	if said := ask(t, server.URL); *got != "" || strings.Contains(said, "hunter2") || !strings.Contains(said, "which host") {
		t.Errorf("the server got %q: %s", *got, said)
	}
}

func TestAnUnsafeAddressIsRefusedBeforeAnyConnection(t *testing.T) {
	for address, want := range map[string]string{
		"http://packs.example":           "only on loopback",
		"http://localhost.packs.example": "only on loopback",
		"https://me:pw@packs.example":    "has credentials",
		"oci://packs.example":            "not valid",
		"127.0.0.1:5000":                 "has no https://",
		"packs.example:5000/team":        "has no https://",
	} {
		if _, err := Open(address); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: want %q, got %v", address, want, err)
		}
	}
}

func TestAnUnknownAuthorityIsNamed(t *testing.T) {
	server := httptest.NewTLSServer(http.NotFoundHandler())
	defer server.Close()
	if said := ask(t, server.URL); !strings.Contains(said, "SSL_CERT_FILE") {
		t.Error(said)
	}
}

func TestPlainHTTPToATLSServerSuggestsHTTPS(t *testing.T) {
	server := httptest.NewTLSServer(http.NotFoundHandler())
	defer server.Close()
	if said := ask(t, "http://"+server.Listener.Addr().String()); !strings.Contains(said, "write "+server.URL) {
		t.Error(said)
	}
}

func TestAVariableThatMatchesNoHostIsNamedAndNotShown(t *testing.T) {
	server, got := listening(t)
	for _, host := range []string{server.URL, "127.0.0.1"} {
		t.Setenv(TokenVariable, "hunter2@"+host)
		if said := ask(t, server.URL); *got != "" || strings.Contains(said, "hunter2") || !strings.Contains(said, "is set, but has none for 127.0.0.1:") {
			t.Errorf("the server got %q: %s", *got, said)
		}
	}
}
