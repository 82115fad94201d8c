// Command mcpclient is the pack model/mcpclient: the client of one MCP server, which ael
// has started and confined. It offers the server no roots, sampling or elicitation.
package main

import (
	"context"
	"math"
	"os"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/hashicorp/go-plugin"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"google.golang.org/grpc"

	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/schemas/sdk"
	pb "github.com/ael-lang/ael/schemas/sdk/modelpb"
)

func main() {
	sdk.Serve(func(server *grpc.Server, _ *plugin.GRPCBroker) { pb.RegisterToolsServer(server, &client{}) }, grpc.MaxRecvMsgSize(math.MaxInt32))
}

type client struct {
	pb.UnimplementedToolsServer
	session *mcp.ClientSession
}

func (c *client) List(ctx context.Context, _ *pb.Use) (*pb.Reply, error) {
	pipes := &mcp.IOTransport{Reader: os.Stdin, Writer: os.NewFile(3, "to the server")}
	options := &mcp.ClientOptions{Capabilities: &mcp.ClientCapabilities{}}
	var err error
	if c.session, err = mcp.NewClient(&mcp.Implementation{Name: "ael", Version: "1"}, options).Connect(ctx, pipes, nil); err != nil {
		return failed("it does not speak MCP: "+err.Error(), "it must write only MCP's messages to standard output, and logs to standard error"), nil
	}
	reply := &pb.Reply{}
	for tool, err := range c.session.Tools(ctx, nil) {
		if err != nil {
			return failed("it cannot list its tools: "+err.Error(), ""), nil
		}
		input, err := json.Marshal(tool.InputSchema, json.Deterministic(true))
		if err != nil {
			return nil, err
		}
		reply.Tools = append(reply.Tools, &pb.Tool{Name: tool.Name, Description: tool.Description, Input: string(input)})
	}
	return reply, nil
}

func (c *client) Call(ctx context.Context, use *pb.Use) (*pb.Reply, error) {
	params := &mcp.CallToolParams{Name: use.GetName()}
	if use.GetArguments() != "" {
		params.Arguments = jsontext.Value(use.GetArguments())
	}
	result, err := c.session.CallTool(ctx, params)
	switch {
	case err != nil:
		return failed(err.Error(), ""), nil
	case result.IsError:
		return failed(textOf(result), ""), nil
	}
	return &pb.Reply{Text: textOf(result)}, nil
}

func textOf(result *mcp.CallToolResult) string {
	if len(result.Content) == 0 && result.StructuredContent != nil {
		text, _ := json.Marshal(result.StructuredContent, json.Deterministic(true)) // It was read from JSON.
		return string(text)
	}
	parts := make([]string, len(result.Content))
	for i, content := range result.Content {
		parts[i] = "[left out: content that is not text]"
		switch content := content.(type) {
		case *mcp.TextContent:
			parts[i] = content.Text
		case *mcp.ResourceLink:
			parts[i] = content.URI
		case *mcp.EmbeddedResource:
			if content.Resource != nil && content.Resource.Blob == nil {
				parts[i] = content.Resource.Text
			}
		}
	}
	return strings.Join(parts, "\n")
}

func failed(message, hint string) *pb.Reply {
	return &pb.Reply{Fault: &pb.Fault{Outcome: string(run.Failed), Message: strings.ToValidUTF8(message, "?"), Hint: hint}}
}
