package main

import (
	"context"
	"encoding/json"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// From this version of MCP a server cannot ask during a request. It returns
// its question, and the client repeats the request with the answer.
const roundTripVersion = "2026-07-28"

const approval = "approval"

func canAsk(r *request) bool {
	capabilities := r.ClientCapabilities()
	return capabilities != nil && capabilities.Elicitation != nil &&
		(capabilities.Elicitation.Form != nil || capabilities.Elicitation.URL == nil)
}

func answersInPlace(r *request) bool { return r.ProtocolVersion() < roundTripVersion }

// approve passes the core's question to whichever request follows the job.
func (j *job) approve(ctx context.Context, question string) bool {
	select {
	case j.questions <- question:
	case <-ctx.Done():
		return false
	}
	select {
	case verdict := <-j.verdicts:
		return verdict
	case <-ctx.Done():
		return false
	}
}

// form has no fields: accepting it is the approval.
func form(question string) *mcp.ElicitParams {
	return &mcp.ElicitParams{Mode: "form", Message: question, RequestedSchema: json.RawMessage(`{"type":"object","properties":{}}`)}
}

func ask(ctx context.Context, r *request, question string) bool {
	ctx, stop := during(ctx, r.heard)
	defer stop()
	reply, err := r.Session.Elicit(ctx, form(question))
	return err == nil && reply.Action == "accept"
}

// putOff keeps the run waiting, so that what is approved is the very run that was asked about.
func (c *caller) putOff(r *request, j *job, question string) *mcp.CallToolResult {
	id, refused := c.held.put(j, r.Params.Name)
	if refused != nil {
		return refused
	}
	return &mcp.CallToolResult{InputRequests: mcp.InputRequestMap{approval: form(question)}, RequestState: id}
}

func (c *caller) resume(r *request) (*job, *mcp.CallToolResult) {
	j := c.held.take(r.Params.RequestState, r.Params.Name)
	if j == nil {
		return nil, failure("%s: the request for approval has expired or was answered already\nNothing ran. Call again to ask anew.", r.Params.Name)
	}
	reply, _ := r.Params.InputResponses[approval].(*mcp.ElicitResult)
	j.verdicts <- reply != nil && reply.Action == "accept"
	return j, nil
}
