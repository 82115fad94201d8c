package invoke

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"

	"github.com/ael-lang/ael/core/home"
	"github.com/ael-lang/ael/schemas/run"
)

// A job is the run of one line.
type job struct {
	// line counts from 1, and size is its length in the file.
	line, size int
	done       chan struct{}
	envelope   *run.Envelope
	err        error
}

// runEach holds only a few lines for each job in memory, however long the file is.
// It exits with the code of the first line that was not ok.
func (f *Flags) runEach(ctx context.Context, target Target, request run.Request, pairs []string) error {
	file, err := open(f.each)
	if err != nil {
		return err
	}
	defer closeInput(file)
	limits := target.Limits.Narrow(request.Limits)
	jobs := run.Limits{Concurrency: cmp.Or(f.jobs, runtime.NumCPU())}.Narrow(limits).Concurrency
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	live := run.Live{}
	if target.Confirm {
		live.Approve = f.approver()
	}
	inOrder := make(chan *job, 4*jobs)
	go startJobs(ctx, readLines(file, int(limits.Input)), jobs, inOrder, func(input []byte) (*run.Envelope, error) {
		return ask(ctx, target, request, input, pairs, live)
	})

	progress := newProgress(file, target.Confirm && !f.yes)
	defer progress.end()
	out := bufio.NewWriterSize(os.Stdout, 64<<10)
	var first run.Outcome
	var failure error
	for j := range inOrder {
		if <-j.done; j.err == nil {
			locate(j.envelope, sourceName(f.each), j.line)
			j.err = written(errors.Join(j.envelope.WriteJSON(out), out.WriteByte('\n'), out.Flush()))
		}
		if j.err != nil {
			failure = cmp.Or(failure, fmt.Errorf("line %d: %w", j.line, j.err))
			cancel()
			continue
		}
		if progress.add(j); j.envelope.Outcome != run.OK {
			first = cmp.Or(first, j.envelope.Outcome)
		}
	}
	if failure != nil {
		return failure
	}
	if ctx.Err() != nil {
		first = run.Cancelled
	}
	return exitFor(cmp.Or(first, run.OK))
}

// A line is as long as the limit and a byte more, at most.
type line struct {
	text    []byte
	size    int
	tooLong bool
	err     error
}

// readLines reads on its own goroutine, so that a cancelled run does not wait for more input.
func readLines(file io.Reader, limit int) <-chan line {
	lines := make(chan line)
	go func() {
		defer close(lines)
		reader := bufio.NewReaderSize(home.Text(file), 64<<10)
		for next, told := (line{}), false; ; {
			piece, err := reader.ReadSlice('\n')
			next.size += len(piece)
			piece = bytes.TrimSuffix(piece, []byte{'\n'})
			next.text = append(next.text, piece[:min(len(piece), limit+1-len(next.text))]...)
			goesOn := errors.Is(err, bufio.ErrBufferFull)
			if err != nil && !goesOn && !errors.Is(err, io.EOF) {
				next.err, told = err, false
			}
			// A line that is too long is refused at once, since its end may never come.
			if next.tooLong = len(next.text) > limit; !told && (!goesOn || next.tooLong) {
				lines <- next
				told = true
			}
			if err == nil {
				next, told = line{}, false
			} else if !goesOn {
				return
			}
		}
	}()
	return lines
}

func startJobs(ctx context.Context, lines <-chan line, jobs int, inOrder chan<- *job, perform func([]byte) (*run.Envelope, error)) {
	defer close(inOrder)
	room := make(chan struct{}, jobs)
	for number := 1; ; number++ {
		var next line
		var open bool
		select {
		case next, open = <-lines:
		case <-ctx.Done():
		}
		if !open {
			return
		}
		if len(bytes.TrimSpace(next.text)) == 0 && !next.tooLong && next.err == nil {
			continue
		}
		if number == 1 && string(bytes.TrimSpace(next.text)) == "[" {
			next.err = run.Problemf(run.BadInput, "the file is one JSON list, and --each takes one input to a line").Hintf("convert it with: jq -c '.[]'")
		}
		if room <- struct{}{}; ctx.Err() != nil {
			return
		}
		j := &job{line: number, size: next.size, done: make(chan struct{}), err: next.err}
		inOrder <- j
		if j.err != nil {
			close(j.done)
			return
		}
		go func() {
			j.envelope, j.err = perform(next.text)
			<-room
			close(j.done)
		}()
	}
}
