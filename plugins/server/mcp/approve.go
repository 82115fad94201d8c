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

// A question has its own verdict, so a late answer can never approve another.
type question struct {
	text string
	// open ends when the core no longer waits.
	open    context.Context
	verdict chan bool
}

// approve passes the core's question to whichever request follows the job.
func (j *job) approve(ctx context.Context, text string) bool {
	asked := &question{text, ctx, make(chan bool, 1)}
	select {
	case j.questions <- asked:
	case <-ctx.Done():
		return false
	}
	select {
	case verdict := <-asked.verdict:
		return verdict
	case <-ctx.Done():
		return false
	}
}

// form has no fields: accepting it is the approval.
func (q *question) form() *mcp.ElicitParams {
	return &mcp.ElicitParams{Mode: "form", Message: q.text, RequestedSchema: json.RawMessage(`{"type":"object","properties":{}}`)}
}

func (q *question) settle(reply *mcp.ElicitResult) {
	q.verdict <- reply != nil && reply.Action == "accept"
}

func (q *question) ask(ctx context.Context, r *request) {
	ctx, stop := during(ctx, r.heard, q.open)
	defer stop()
	reply, _ := r.Session.Elicit(ctx, q.form()) // With an error there is no reply, which is a refusal.
	q.settle(reply)
}

// putOff keeps the run waiting, so that what is approved is the very run that was asked about.
func (c *caller) putOff(r *request, j *job) *mcp.CallToolResult {
	form := j.asked.form()
	id, refused := c.held.put(j, approval+" of "+r.Params.Name)
	if refused != nil {
		return refused
	}
	return &mcp.CallToolResult{InputRequests: mcp.InputRequestMap{approval: form}, RequestState: id}
}

func (c *caller) resume(r *request) (*job, *mcp.CallToolResult) {
	j := c.held.take(r.Params.RequestState, approval+" of "+r.Params.Name)
	if j == nil {
		return nil, failure("%s: the request for approval has expired or was answered already\nNothing ran. Call again to ask anew.", r.Params.Name)
	}
	reply, _ := r.Params.InputResponses[approval].(*mcp.ElicitResult)
	j.asked.settle(reply)
	return j, nil
}
