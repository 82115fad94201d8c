package main

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"github.com/ael-lang/ael/core/cli"
	"github.com/ael-lang/ael/core/home"
	"github.com/ael-lang/ael/core/packs"
	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/core/serve/host"
	"github.com/ael-lang/ael/schemas/run"
)

const mcpPack = "server/mcp"

func mcpCommand() *cobra.Command {
	config := host.Config{
		Endpoints: []host.Endpoint{{Pack: mcpPack, Name: "mcp", Network: "stdio"}},
		Ready:     func([]host.Endpoint, string) {},
	}
	var onlyPrint bool
	command := &cobra.Command{
		Use:   "mcp",
		Short: "Serve the project over MCP on standard input and output",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if onlyPrint {
				return printClientConfig(command)
			}
			return serveUntilStopped(command, config)
		},
	}
	command.Flags().BoolVar(&onlyPrint, "print-config", false, "print what to put in an MCP client's settings")
	cli.AddDeployment(command)
	addRoomFlags(command, &config, 64)
	return command
}

// printClientConfig spells out all that decides what runs, since a client
// starts its servers from any folder and with little or no environment.
func printClientConfig(command *cobra.Command) error {
	p, err := project.Load(command.Context(), cli.Directory(command))
	if err != nil {
		return err
	}
	if _, err := packs.Find(command.Context(), p, mcpPack); err != nil {
		return err
	}
	server := struct {
		Command string            `json:"command"`
		Args    []string          `json:"args"`
		Env     map[string]string `json:"env,omitempty"`
	}{Command: filepath.Join(home.Prefix(), "bin", "ael"), Args: []string{"-C", p.Dir, "mcp"}, Env: map[string]string{}}
	if deployment := cli.Deployment(command); deployment != "" {
		if _, err := p.Deployment(deployment); err != nil {
			return err
		}
		server.Args = append(server.Args, "--deployment", deployment)
	}
	if runtime.GOOS == "windows" {
		server.Command += ".exe"
	}
	for _, name := range []string{"PATH", "AEL_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME", "XDG_STATE_HOME"} {
		if value := os.Getenv(name); value != "" {
			server.Env[name] = value
		}
	}
	if server.Env["AEL_HOME"] != "" {
		server.Env["AEL_HOME"] = home.Folders()[0]
	}
	for name, secret := range p.Secrets {
		if secret.Env != "" {
			notice(run.Problemf("", "the secret %s comes from $%s, which is not printed", name, secret.Env).Hintf(`add it under "env" if the client does not pass it on`))
		}
	}
	name := strings.ReplaceAll(project.CallName(filepath.Base(p.Dir)), "_", "-")
	return printJSON(map[string]any{"mcpServers": map[string]any{name: server}}, jsontext.WithIndent("  "))
}

func printJSON(value any, options ...json.Options) error {
	text, err := json.Marshal(value, append(options, json.Deterministic(true))...)
	if err == nil {
		_, err = os.Stdout.Write(append(text, '\n'))
	}
	return err
}
