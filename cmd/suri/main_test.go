package main

import (
	"strings"
	"testing"

	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// An outcome is what a user sees of one invocation.
type outcome struct {
	status         int
	stdout, stderr string
}

// suri runs a command line in this process.
func suri(t *testing.T, stdin string, args ...string) outcome {
	t.Helper()
	var stdout, stderr strings.Builder
	status := run(t.Context(), console{stdin: strings.NewReader(stdin), stdout: &stdout, stderr: &stderr}, args)
	return outcome{status, stdout.String(), stderr.String()}
}

func TestUnknownCommandListsTheKnownOnes(t *testing.T) {
	got := suri(t, "", "trian")
	assert.Equal(t, exitUsage, got.status)
	assert.Contains(t, got.stderr, `unknown command "trian"`)
	for name := range commands {
		assert.Contains(t, got.stderr, name)
	}
}

func TestEveryCommandHasHelpWithAnExample(t *testing.T) {
	for name := range commands {
		got := suri(t, "", name, "--help")
		assert.Equal(t, exitOK, got.status)
		assert.Regexp(t, `(?s)^Usage:\n  suri `+name+`.*Example:\n.*suri `+name, got.stdout)
		assert.Equal(t, got, suri(t, "", "help", name))
	}
}

func TestParseArgs(t *testing.T) {
	parse := func(line string) (n int, on bool, operands []string, err error) {
		flags := pflag.NewFlagSet("", pflag.ContinueOnError)
		flags.IntVar(&n, "n", 1, "")
		flags.BoolVar(&on, "on", false, "")
		operands, err = parseArgs(flags, strings.Fields(line))
		return n, on, operands, err
	}

	n, on, operands, err := parse("a --n -3 - -on -- --n=4")
	require.NoError(t, err)
	assert.Equal(t, -3, n)
	assert.True(t, on)
	assert.Equal(t, []string{"a", "-", "--n=4"}, operands)

	for line, want := range map[string]string{
		"--m 1":     "unknown flag --m",
		"--n":       "--n needs a value",
		"--n --on":  "--n needs a value",
		"--n=1.5":   `--n cannot be "1.5": want a whole number`,
		"--on=sure": `--on cannot be "sure": want true or false`,
	} {
		_, _, _, err := parse(line)
		require.EqualError(t, err, want)
		assert.ErrorAs(t, err, new(usageError))
	}
}
