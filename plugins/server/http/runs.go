package main

import (
	"cmp"
	"context"
	"net/http"
	"strconv"
	"time"

	"github.com/ael-lang/ael/schemas/messages"
	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/schemas/sdk/channel/web"
)

const (
	mostListed = 1000
	// longestWait bounds Prefer: wait, and the wait for a cancelled run to end.
	longestWait = 5 * time.Minute
)

// startRun answers 202 as soon as the core has taken a run.
func (a *api) startRun(w http.ResponseWriter, r *request, asked *run.Request) error {
	id, envelope, err := run.Start(r.Context(), a.runner, asked)
	if id == "" {
		// It was turned away, so there is no run to ask about later.
		return answer(w, asked.Call, envelope, err)
	}
	w.Header().Set("Preference-Applied", "respond-async")
	writeRunning(w, id, asked.Call)
	return nil
}

func writeRunning(w http.ResponseWriter, id, call string) {
	url := "/v1/runs/" + id
	w.Header().Set("Location", url)
	w.Header().Set(runIDHeader, id)
	web.WriteJSON(w, http.StatusAccepted, messages.Marshal(map[string]string{"id": id, "call": call, "url": url}))
}

func (a *api) getRun(w http.ResponseWriter, r *request) error {
	if wantsEvents(r) {
		return stream(w, "", func(live run.Live) (*run.Envelope, error) {
			return a.runner.Attach(r.Context(), r.caller, r.PathValue("id"), live)
		})
	}
	wait, _ := option(r.Header.Values("Prefer"), "wait")
	seconds, _ := strconv.ParseUint(wait, 10, 32) // A preference that is not understood is passed over.
	return a.writeRun(w, r, min(time.Duration(seconds)*time.Second, longestWait))
}

func (a *api) cancelRun(w http.ResponseWriter, r *request) error {
	if err := a.runner.Cancel(r.Context(), r.caller, r.PathValue("id")); err != nil {
		return err
	}
	return a.writeRun(w, r, longestWait)
}

// writeRun says how a run stands, after waiting a while for it to end. One
// that has ended is 200 in any outcome, since asking about it has succeeded.
func (a *api) writeRun(w http.ResponseWriter, r *request, wait time.Duration) error {
	if wait > 0 {
		ctx, giveUp := context.WithTimeout(r.Context(), wait)
		defer giveUp()
		if envelope, err := a.runner.Attach(ctx, r.caller, r.PathValue("id"), run.Live{}); err == nil {
			writeEnvelope(w, http.StatusOK, envelope)
			return nil
		}
	}
	record, err := a.runner.Get(r.Context(), r.caller, r.PathValue("id"))
	switch {
	case err != nil:
		return err
	case record.Envelope != nil:
		writeEnvelope(w, http.StatusOK, record.Envelope)
	case record.Outcome != "":
		web.WriteJSON(w, http.StatusOK, messages.Marshal(record))
	default:
		writeRunning(w, record.ID, record.Call)
	}
	return nil
}

func (a *api) listRuns(w http.ResponseWriter, r *request) error {
	count, err := strconv.Atoi(cmp.Or(r.URL.Query().Get("count"), "50"))
	if err != nil || count < 1 || count > mostListed {
		return messages.Refusef(messages.BadRequest, "count must be a whole number from 1 to %d", mostListed)
	}
	records, err := a.runner.Recent(r.Context(), r.caller, count)
	if err != nil {
		return err
	}
	web.WriteJSON(w, http.StatusOK, messages.Marshal(map[string]any{"runs": records}))
	return nil
}
