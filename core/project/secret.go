package project

import (
	"io"
	"os"
	"strings"

	"github.com/ael-lang/ael/core/home"
	"github.com/ael-lang/ael/schemas/run"
)

const largestSecret run.Size = 1 << 20

// ReadSecret returns a secret's value as it is now. A file's byte order mark
// and the white space at its end are not part of it.
func (p *Project) ReadSecret(name string) (string, error) {
	secret, declared := p.Secrets[name]
	missing := func(format string, args ...any) *run.Problem {
		return run.Problemf(run.Unavailable, "secret %q "+format, append([]any{name}, args...)...).At(secret.Position)
	}
	if !declared {
		return "", missing("is not declared").Hintf(`add secrets: %s: {env: "VARIABLE"} to %s`, name, FileName)
	}
	if secret.Env != "" {
		if value := os.Getenv(secret.Env); value != "" {
			return value, nil
		}
		return "", missing("comes from $%s, which is empty or not set", secret.Env).Hintf("set %s where ael runs", secret.Env)
	}
	value, err := readSecretFile(secret.File)
	switch {
	case err != nil:
		return "", missing("cannot be read: %v", err).Hintf("put the secret in that file, readable by this user")
	case value == "":
		return "", missing("comes from %s, which is empty", secret.File).Hintf("put the secret in that file")
	case len(value) > int(largestSecret):
		return "", missing("comes from %s, which is larger than %s", secret.File, largestSecret).Hintf("name the file that holds only the secret")
	}
	return value, nil
}

func readSecretFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(home.Text(file), 2*int64(largestSecret)))
	return strings.TrimRight(string(data), " \t\r\n"), err
}
