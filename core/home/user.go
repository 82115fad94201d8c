package home

import (
	"os"
	"os/user"
)

// User is the user's home folder. MCP clients and service managers often
// start ael without $HOME.
func User() string {
	if dir, err := os.UserHomeDir(); err == nil {
		return dir
	}
	if account, err := user.Current(); err == nil {
		return account.HomeDir
	}
	return string(os.PathSeparator)
}
