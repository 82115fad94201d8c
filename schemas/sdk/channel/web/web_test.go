package web

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
)

func TestOnlyThisServersOwnNamesAndPagesPass(t *testing.T) {
	guarded := (&Server{Hosts: []string{"Tools.example"}}).guard(http.HandlerFunc(Healthy))
	for _, c := range []struct {
		host, origin string
		want         int
	}{
		{"127.0.0.1:80", "", 200},
		{"[::1]:8080", "http://[::1]:8080", 200},
		{"LOCALHOST:8080", "http://localhost:8080", 200},
		{"tools.example", "https://tools.example", 200},
		{"127.0.0.1:8080", "https://tools.example", 200},
		{"other.example:8080", "", 403},
		{"other.example:8080", "http://other.example:8080", 403},
		{"localhost.other.example", "", 403},
		{"tools.example.other.example", "", 403},
		{"192.0.2.1", "", 403},
		{"", "", 403},
		{"localhost:8080", "http://localhost:3000", 403},
		{"localhost:8080", "https://other.example", 403},
		{"localhost:8080", "null", 403},
	} {
		request, answer := httptest.NewRequest(http.MethodGet, "/", nil), httptest.NewRecorder()
		request.Host = c.host
		request.Header.Set("Origin", c.origin)
		if guarded.ServeHTTP(answer, request); answer.Code != c.want {
			t.Errorf("Host %q, Origin %q: got %d", c.host, c.origin, answer.Code)
		}
	}
}

const shortPatience = 300 * time.Millisecond

func dialPaced(t *testing.T, handler http.HandlerFunc) net.Conn {
	server := httptest.NewServer(paced(handler, shortPatience))
	t.Cleanup(server.Close)
	conn, err := net.Dial("tcp", server.Listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	return conn
}

func TestABodyThatTricklesIsTimedOut(t *testing.T) {
	failure := make(chan error, 1)
	conn := dialPaced(t, func(_ http.ResponseWriter, r *http.Request) {
		_, err := readBody(r, 1<<20)
		failure <- err
	})
	fmt.Fprint(conn, "POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 1000\r\n\r\n")
	for sent := 0; sent < 1000 && len(failure) == 0; sent++ {
		fmt.Fprint(conn, "x")
		time.Sleep(shortPatience / 10)
	}
	if err := <-failure; err == nil || err.Error() != "the body did not arrive in time" {
		t.Fatal(err)
	}
}

func TestAClientThatNeverReadsIsDropped(t *testing.T) {
	failure := make(chan error, 1)
	conn := dialPaced(t, func(w http.ResponseWriter, _ *http.Request) {
		_, err := w.Write(make([]byte, 64<<20))
		failure <- err
	})
	fmt.Fprint(conn, "GET / HTTP/1.1\r\nHost: a\r\n\r\n")
	if err := <-failure; err == nil {
		t.Fatal("it was all written")
	}
}

func TestAnAnswerMayTakeLongerThanAnyTimeout(t *testing.T) {
	slow := paced(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := readBody(r, 100)
		_, _ = w.Write(body)
		_ = http.NewResponseController(w).Flush()
		time.Sleep(3 * time.Second)
		fmt.Fprint(w, " ", r.ProtoMajor, r.Context().Err())
	}), time.Second)
	for _, version := range []int{1, 2} {
		t.Run(fmt.Sprint("HTTP ", version), func(t *testing.T) {
			t.Parallel()
			server := httptest.NewUnstartedServer(slow)
			server.EnableHTTP2 = version == 2
			server.StartTLS()
			defer server.Close()
			answer, err := server.Client().Post(server.URL, "text/plain", strings.NewReader("begun"))
			if err != nil {
				t.Fatal(err)
			}
			defer answer.Body.Close()
			if body, err := io.ReadAll(answer.Body); string(body) != fmt.Sprintf("begun %d <nil>", version) {
				t.Fatalf("got %q, %v", body, err)
			}
		})
	}
}
