package author

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"golang.org/x/term"

	"github.com/ael-lang/ael/core/packs"
	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/sign"
	"github.com/ael-lang/ael/sign/keyid"
)

// PasswordVariable holds the password of a private key, as it does for cosign.
const PasswordVariable = "COSIGN_PASSWORD"

var errInterrupted = &run.Problem{Outcome: run.Cancelled, Message: "interrupted"}

// Keygen writes NAME.key and NAME.pub, and returns the key's id. It replaces no file.
func Keygen(name string) (string, error) {
	for _, path := range []string{name + ".key", name + ".pub"} {
		if _, err := os.Lstat(path); err == nil {
			return "", run.Problemf("", "it exists, and a key is never replaced").At(path).Hintf("choose another name, or move the old key away")
		}
	}
	secret, err := newPassword()
	if err != nil {
		return "", err
	}
	private, public, err := sign.GenerateKeys(secret)
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return "", err
	}
	if err := create(name+".key", private, 0o600); err != nil {
		return "", err
	}
	if err := create(name+".pub", public, 0o644); err != nil {
		return "", errors.Join(err, os.Remove(name+".key"))
	}
	return keyid.Of(public)
}

func create(path string, data []byte, mode fs.FileMode) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Sync(), file.Close())
}

// ReadSigner reads a private key file.
func ReadSigner(path string) (*sign.Signer, error) {
	data, err := packs.ReadText(path)
	if err != nil {
		return nil, run.Problemf("", "cannot read the private key: %v", err).Hintf("make one with: ael pack keygen NAME")
	}
	encrypted := false
	signer, err := sign.ParseSigner(data, func() ([]byte, error) {
		encrypted = true
		return password("Password for " + path)
	})
	switch {
	case errors.Is(err, errInterrupted):
		return nil, err
	case err != nil && encrypted:
		return nil, run.Problemf("", "cannot decrypt the key: %v", err).At(path).Hintf("set $%s to its password", PasswordVariable)
	case err != nil:
		return nil, run.Problemf("", "it is not a private key: %v", err).At(path).Hintf("name the .key file that ael pack keygen wrote")
	}
	return signer, nil
}

func newPassword() ([]byte, error) {
	first, err := password("Password for the new key")
	if err != nil {
		return nil, err
	}
	second, err := password("The same again")
	if err == nil && !bytes.Equal(first, second) {
		return nil, run.Problemf("", "the passwords differ").Hintf("try again")
	}
	return first, err
}

// password comes from the environment or the terminal. With neither, it is empty.
func password(prompt string) ([]byte, error) {
	if text, set := os.LookupEnv(PasswordVariable); set || !term.IsTerminal(int(os.Stdin.Fd())) {
		return []byte(text), nil
	}
	return readUnseen(int(os.Stdin.Fd()), prompt)
}

// readUnseen gives up at Ctrl-C, which the command has taken over, and turns the echo back on.
func readUnseen(terminal int, prompt string) ([]byte, error) {
	state, err := term.GetState(terminal)
	if err != nil {
		return nil, err
	}
	interrupted, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	fmt.Fprintf(os.Stderr, "%s: ", prompt)
	defer fmt.Fprintln(os.Stderr)
	var text []byte
	typed := make(chan error, 1)
	go func() {
		var err error
		text, err = term.ReadPassword(terminal)
		typed <- err
	}()
	select {
	case err := <-typed:
		return text, err
	case <-interrupted.Done():
		return nil, errors.Join(errInterrupted, term.Restore(terminal, state))
	}
}
