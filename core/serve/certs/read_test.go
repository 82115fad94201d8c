package certs

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestOnlyAWorkersCurrentCertificateServes(t *testing.T) {
	dir := t.TempDir()
	if _, err := Make(dir, []Holder{{Name: "worker", Hosts: []string{"localhost"}}, {Name: "caller"}}, time.Hour); err != nil {
		t.Fatal(err)
	}
	authority, _ := os.ReadFile(filepath.Join(dir, "ca.pem"))
	_ = os.WriteFile(filepath.Join(dir, "ca.pem"), append([]byte("\ufeff"), authority...), 0o600)
	if _, err := Make(dir, []Holder{{Name: "another"}}, time.Hour); err != nil {
		t.Errorf("with a byte order mark in the authority: %v", err)
	}
	good, _ := os.ReadFile(filepath.Join(dir, "worker.pem"))
	for name, data := range map[string][]byte{"empty.pem": nil, "cr.pem": bytes.ReplaceAll(good, []byte("\n"), []byte("\r"))} {
		if err := os.WriteFile(filepath.Join(dir, name), data, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, c := range []struct {
		name  string
		later time.Duration
		want  string
	}{
		{"worker.pem", 0, "<nil>"},
		{"cr.pem", 0, "<nil>"},
		{"worker.pem", 2 * time.Hour, "worker.pem expired"},
		{"caller.pem", 0, "caller.pem is a caller's"},
		{"worker.key", 0, "worker.key holds no certificate"},
		{"empty.pem", 0, "empty.pem holds no certificate or key"},
	} {
		data, err := ReadPEM(filepath.Join(dir, c.name))
		if err == nil {
			err = CheckServes(c.name, data, time.Now().Add(c.later))
		}
		if !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s: want %q, got %v", c.name, c.want, err)
		}
	}
}
