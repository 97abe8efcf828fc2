package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/nodemark/nodemark/internal/e2e/lab"
	"github.com/nodemark/nodemark/kubeletargs/quote"
)

var (
	quoteSeed   = flag.Uint64("quote.seed", 1, "seed of the random argument lists and texts")
	quoteRandom = flag.Int("quote.random", 200, "how many random lists, and as many random texts, to try in each format; beyond 500, systemd is slow: vary the seed instead")
)

// hardWords mean something to at least one of the formats.
var hardWords = []string{
	"", " ", "  a  b  ", "\t", "a\nb", "\n", "a\r\nb", "\r", "a\\\nb", "a\\\r\nb", "a\n#b", "\a\b\f\v\x01\x1b\x7f",
	`'`, `"`, `''`, `""`, `it's`, `"a b"`, `'a' "b"`, `\`, `\\`, `a b\`, `\"`, `\'`, `\n`, `\x41`, `\;`, `C:\Program Files\k`,
	"$", "$$", "$HOME", "${HOME}", "a$HOME", "$(id)", "`", "`id`", "`n", "$env:HOME", "%", "%%", "%H", "10%", "%HOME%",
	";", "a;b", "#", "#a", "a#b", "<#", "&", "|", ">a", "2>a", "(a)", "{a,b}", "!", "@", "@a", "@'", "=", "a=b", "+", ",", "a,b",
	"*", "?", "[a]", "--a=*", "~", "~/a", "a=~", "-", "--", "--%a", "-a.b", "-a:b", "-a:", "-a=b,c", "-v=2", "--a.b:c",
	"007", "0x10", "1kb", "1.50", "1e3", "-1", "true", "exit",
	"é", "日本語", "😀", "‘a’", "“a b”", "‚‛„", "’'", "–a", "—a.b", "―", "\u00a0", "\u0085", "\u2028", "\ufeff", "\ufffd",
	"--node-labels=a=b,c/d=e", "--register-with-taints=example.com/a=b:NoSchedule,c:NoExecute",
	"--eviction-hard=memory.available<100Mi,nodefs.available<10%",
	"--node-labels=metal3.io/uuid={{ ds.meta_data.uuid }}", `--a={{ b["c"] }} $d`, `--a={{ b['c'] }} "$d"`, "{{", "}}",
}

// pieces are what random arguments and texts are made of.
var pieces = []string{
	" ", " ", " ", " ", "\t", "\n", "\r\n", "\r", "\\\n", " `\n", `'`, `'`, `"`, `"`, `''`, `""`, `'a b'`, `"a b"`, `\`, `\\`, "`",
	"a", "a", "b", "n", "s", "x", "e", "0", "1", "41", "--a", "--a=", "-a", "-", "--", "=", ",", ",", ".", ":", "/", "_", "+", "@", "!", "^",
	"$", "$$", "%", "%%", "#", ";", "~", "*", "]", "{", "}", "<", ">", "(", ")", "&", "|", "<#", "#>",
	"é", "‘", "’", "“", "”", "–", "\u00a0", "\u200b", "\ufeff", `\x41`, `\101`, `\u00e9`, "{{ a }}", `{{ a["b"] }}`, "{{ a['b'] }}",
}

// A quoteTrial is a text and the arguments that package quote says it stands for.
type quoteTrial struct {
	text string
	want []string
}

// A quoteFormat is a format as package quote knows it.
type quoteFormat struct {
	join  func(args []string) (string, error)
	split func(text string) ([]string, error)
	// extraWords are hard words that not every format holds.
	extraWords []string
	// handWritten are texts that split must accept.
	handWritten []string
	// frames, if any, hold the random texts in place of their "…".
	frames []string
}

// trials returns joined lists, hand-written texts, and the random texts that
// split accepts: whatever it accepts, it must read as the real program does.
func (f quoteFormat) trials(t *testing.T) []quoteTrial {
	t.Helper()
	random := rand.New(rand.NewPCG(*quoteSeed, 0))
	randomText := func(most int) string {
		var b strings.Builder
		for range random.IntN(most + 1) {
			b.WriteString(pieces[random.IntN(len(pieces))])
		}
		return b.String()
	}

	words := slices.Concat(hardWords, f.extraWords)
	lists := append([][]string{nil, words}, slices.Collect(slices.Chunk(words, 1))...)
	var trials []quoteTrial
	for _, args := range lists {
		text, err := f.join(args)
		if err != nil {
			t.Fatalf("joining %q: %v", args, err)
		}
		trials = append(trials, quoteTrial{text, args})
	}
	for _, text := range f.handWritten {
		args, err := f.split(text)
		if err != nil {
			t.Fatalf("splitting %q: %v", text, err)
		}
		trials = append(trials, quoteTrial{text, args})
	}
	for goal := len(trials) + *quoteRandom; len(trials) < goal; {
		args := []string{randomText(2), randomText(8), randomText(4)}
		if text, err := f.join(args); err == nil {
			trials = append(trials, quoteTrial{text, args})
		}
	}
	for goal := len(trials) + *quoteRandom; len(trials) < goal; {
		text := randomText(10)
		if len(f.frames) > 0 {
			text = strings.Replace(f.frames[random.IntN(len(f.frames))], "…", text, 1)
		}
		if args, err := f.split(text); err == nil && len(args) > 0 {
			trials = append(trials, quoteTrial{text, args})
		}
	}
	t.Logf("%d joined lists and %d split texts", len(lists)+*quoteRandom, len(f.handWritten)+*quoteRandom)
	return trials
}

// An argvRecorder is a directory with a program that saves its arguments.
type argvRecorder string

func newArgvRecorder(t *testing.T) argvRecorder {
	t.Helper()
	// Unlike t.TempDir, this path is a bare word whatever the test is called.
	dir, err := os.MkdirTemp("", "argv") //nolint:usetesting // See above.
	if err != nil {
		t.Fatal(err)
	}
	r := argvRecorder(dir)
	r.write(t, "record", `id=$1; shift; printf '%s\0' "$#" "$@" >>"`+dir+`/$id.argv"`)
	return r
}

func (r argvRecorder) path(name string) string { return filepath.Join(string(r), name) }

// write makes a file, with its directories, and returns its path.
func (r argvRecorder) write(t *testing.T, name, content string) string {
	t.Helper()
	writeWithParents(t, r.path(name), content)
	return r.path(name)
}

func writeWithParents(t *testing.T, path, content string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
}

// command returns the start of a command that saves the rest as trial i.
func (r argvRecorder) command(i int) string {
	return fmt.Sprintf("/bin/sh %s t%d ", r.path("record"), i)
}

// run runs cmd, which must try every trial, and compares what was saved. The
// directory holds files, so a pattern that slipped through would match.
func (r argvRecorder) run(t *testing.T, cmd *exec.Cmd, trials []quoteTrial) {
	t.Helper()
	cmd.Dir = string(r)
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd.Path, err, output)
	}
	for i, trial := range trials {
		saved, err := os.ReadFile(r.path(fmt.Sprintf("t%d.argv", i)))
		if err != nil {
			t.Errorf("t%d: %q ran nothing, want %q", i, trial.text, trial.want)
			continue
		}
		got := strings.Split(strings.TrimSuffix(string(saved), "\x00"), "\x00")
		if got[0] != strconv.Itoa(len(trial.want)) || !slices.Equal(got[1:], trial.want) {
			t.Errorf("t%d: %q gave %q, want %q", i, trial.text, got[1:], trial.want)
		}
	}
	if t.Failed() {
		t.Logf("%s said:\n%.4000s", cmd.Path, output)
	}
}

func TestQuoteShell(t *testing.T) {
	format := quoteFormat{
		join: quote.JoinShell, split: quote.SplitShell,
		extraWords: []string{"--%", "\ufffe"},
		handWritten: []string{
			`--node-labels="a=b,c=d" --v=2`,
			"--a=b \\\n  --c='d e' \\\n\t--f=\"g\\\nh\"  # the last\n\n# nothing more\n",
			`a\ b 'it'\''s' "say \"hi\"" "\a\$\\" '' a""b a#b`,
			`--match=^a$ "b$" 10% a~b --a=b]}`,
			`--node-labels='uuid={{ ds.meta_data.uuid }}'`,
		},
	}
	lab.Sandbox(t, func(t *testing.T) {
		for _, shell := range []string{"sh", "bash"} {
			t.Run(shell, func(t *testing.T) {
				trials, r := format.trials(t), newArgvRecorder(t)
				var script strings.Builder
				for i, trial := range trials {
					// A file each, so that a syntax error spoils one trial alone.
					fmt.Fprintf(&script, "command . %s\n", r.write(t, fmt.Sprintf("t%d.sh", i), r.command(i)+trial.text))
				}
				r.run(t, exec.CommandContext(t.Context(), shell, r.write(t, "all.sh", script.String()+"exit 0\n")), trials)
			})
		}
	})
}
