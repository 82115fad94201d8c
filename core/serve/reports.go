package serve

import (
	"slices"

	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/schemas/run"
)

// shown returns what the project's switches leave of a report on a channel.
func shown(switches project.Reports, channel string, report *run.Report) *run.Report {
	if report == nil || switches.None || slices.Contains(switches.Off, channel) {
		return nil
	}
	if len(switches.Hide) == 0 {
		return report
	}
	kept, tokens := *report, run.Tokens{}
	if report.Tokens != nil {
		tokens = *report.Tokens
	}
	for _, field := range switches.Hide {
		switch field {
		case "time":
			kept = run.Report{PeakMemory: kept.PeakMemory}
		case "tokens":
			tokens = run.Tokens{}
		case "tokens.input":
			tokens.Input = nil
		case "tokens.output":
			tokens.Output = nil
		case "tokens.total":
			tokens.Total = nil
		}
	}
	kept.Tokens = nil
	if tokens != (run.Tokens{}) {
		kept.Tokens = &tokens
	}
	if kept == (run.Report{}) {
		return nil
	}
	return &kept
}

// showEnvelope copies, since others may be given the same envelope on other channels.
func showEnvelope(switches project.Reports, channel string, envelope *run.Envelope) *run.Envelope {
	if envelope == nil {
		return nil
	}
	copied := *envelope
	copied.Report = shown(switches, channel, envelope.Report)
	return &copied
}

func showRecord(switches project.Reports, channel string, record run.Record) run.Record {
	record.Envelope = showEnvelope(switches, channel, record.Envelope)
	if shown(switches, channel, &run.Report{ElapsedMS: record.ElapsedMS}) == nil {
		record.ElapsedMS = nil
	}
	return record
}
