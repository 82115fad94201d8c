package main

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

// inEachShell runs a text as it is and as it is watched.
func inEachShell(t *testing.T, texts []string, check func(t *testing.T, plain, watched ran)) {
	for _, shell := range []string{"sh", "bash", "zsh", "mksh"} {
		t.Run(shell, func(t *testing.T) {
			if _, err := exec.LookPath(shell); err != nil && os.Getenv("CI") != "" {
				t.Fatal(err)
			} else if err != nil {
				t.Skip(err)
			}
			for _, text := range texts {
				watched, err := watchPipelines(shell, text)
				if err != nil || watched == text {
					t.Fatalf("%s is not watched: %v", text, err)
				}
				t.Run(text, func(t *testing.T) { check(t, runText(t, shell, text), runText(t, shell, watched)) })
			}
		})
	}
}

type ran struct {
	stdout, stderr string
	status         int
}

func runText(t *testing.T, shell, text string) ran {
	var stdout, stderr strings.Builder
	command := exec.CommandContext(t.Context(), shell, "-c", "--", text, shell, "one", "two")
	command.Dir, command.Stdout, command.Stderr = t.TempDir(), &stdout, &stderr
	_ = command.Run() // The status tells.
	return ran{stdout.String(), stderr.String(), command.ProcessState.ExitCode()}
}

func TestAFailureBeforeAPipeEndsTheText(t *testing.T) {
	inEachShell(t, []string{
		`cat missing | wc -l`,
		`cat missing | head -1`,
		`echo a | cat missing | wc -l`,
		`cat missing | sort | sed 1q`,
		`cat missing | grep -v a | while read -r name; do :; done`,
		`<missing cat | wc -l`,
		`grep a missing | wc -l`,
		`no-such-command | sort`,
		`cat missing | wc -l; echo went on`,
		`n=$(cat missing | wc -l); echo went on`,
		"echo `cat missing | wc -l`",
		`cat missing | wc -l && echo went on`,
		`false || cat missing | wc -l`,
		`if [ $(cat missing | wc -l) = 0 ]; then :; fi; echo went on`,
		`if true; then cat missing | wc -l; fi`,
		`f() { exit 3; }; f | cat`,
		`for f in missing; do cat $f; done | wc -l`,
		`for f in missing; do grep a $f; done | wc -l`,
		`for f in missing; do cd $f && ls; done | wc -l`,
		`{ [ -d . ] && cat missing; } | wc -l`,
		`set -e; { false; echo went on; } | cat`,
		`sh -c 'kill -9 $$' | cat`,
	}, func(t *testing.T, plain, watched ran) {
		if plain.status != 0 || watched.status != 125 || strings.Contains(watched.stdout, "went on") || !strings.Contains(watched.stderr, "failed in a pipeline") {
			t.Errorf("as it is: %+v\nwatched: %+v", plain, watched)
		}
	})
}

func TestWatchingGivesALoopNoLineOfItsOwn(t *testing.T) {
	inEachShell(t, []string{
		`cat missing | grep -v a | while read -r name; do echo "acted on $name"; done`,
		`cat missing | head -1 | sort | while read -r name; do echo "acted on $name"; done`,
		`each() { while read -r name; do echo "acted on $name"; done; }; cat missing | head -1 | each`,
	}, func(t *testing.T, _, watched ran) {
		if watched.stdout != "" {
			t.Errorf("watched: %+v", watched)
		}
	})
}

func TestOtherPipelinesRunAsTheyAreWritten(t *testing.T) {
	inEachShell(t, []string{
		`yes | head -1`,
		`yes | cat | cat | head -1`,
		`yes | grep -q y && echo found`,
		`while :; do echo y; done | head -1`,
		`sh -c 'trap "" PIPE; while echo y; do :; done; exit 1' | head -1`,
		`sh -c 'trap "" PIPE; while echo y; do :; done; exit 1' | cat | cat | head -1`,
		`sh -c 'trap "" PIPE; while echo y; do :; done; exit 1' | sed 1q`,
		`sh -c 'trap "" PIPE; while echo y; do :; done; exit 1' | awk '{print; exit}'`,
		"echo \"`{ echo a; } | cat`\"",
		`echo a | grep b | wc -l`,
		`echo a | grep b`,
		`for x in a b; do [ $x = a ] && echo $x; done | sort`,
		`printf 'a\nb\n' | while read -r x; do echo $x | grep -q a && test $x && echo $x; done | wc -l`,
		`for x in a b; do if true; then echo $x | grep a; fi; done | sort`,
		`(echo a; grep b /dev/null) | wc -l`,
		`f() { grep b /dev/null; }; f | wc -l`,
		`expr 1 - 1 | cat`,
		`{ cat missing || true; } | wc -l`,
		`ls missing 2>/dev/null | sort | wc -l`,
		`false; echo $? | cat`,
		`set -eu; false || echo $? "$@" | cat`,
		"cat <<EOF | tr a-z A-Z\n$1 | $(echo $2 | cat)\nEOF\necho 'a|b'",
		"echo é \\\n | # a comment\n cat",
		"echo `echo \\`echo a | cat\\` \\$1 | cat`",
		`case a in a|b) (echo a)|(cat);; esac`,
		`for i in 1 2; do echo $i | cat; done | sort -r`,
		`echo $((1|2)) | cat`,
		`A=b sh -c 'echo $A' | cat >file; cat file; exit 4`,
	}, func(t *testing.T, plain, watched ran) {
		if watched.stdout != plain.stdout || watched.status != plain.status || strings.Contains(watched.stderr, "pipeline") {
			t.Errorf("as it is: %+v\nwatched: %+v", plain, watched)
		}
	})
}

func TestSomeTextsAreLeftAlone(t *testing.T) {
	for _, text := range []string{
		`if a | b | c; then :; elif d | e && f | g; then :; fi`, `until a | b; do :; done`, `! a | b`, `a | b || c`, `a | b && c || d`,
		`a 2>&1 | b`, `a 2>log | b`, `a |& b`,
		`echo 'a|b' || true`, `set -o pipefail; a | b`, `a | b; echo ${PIPESTATUS[0]}`, `a | b &`,
	} {
		if watched, err := watchPipelines("bash", text); watched != text || err != nil {
			t.Errorf("%s became %s, %v", text, watched, err)
		}
	}
	if _, err := watchPipelines("sh", "a |"); err == nil || !strings.Contains(err.Error(), "1:3") {
		t.Errorf("a broken text gave %v", err)
	}
}
