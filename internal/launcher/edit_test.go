package launcher_test

import (
	"strings"
	"testing"

	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/kubelet"
	"github.com/nodemark/nodemark/internal/launcher"
	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/version"
)

// careless is a launcher whose file has one argument on each line, and an empty line between
// two Nodes. Whatever the plan is, it writes the same output.
type careless struct {
	output  string
	configs []launcher.Config
}

func (careless) Name() string                 { return "careless" }
func (careless) Takes() []launcher.Setting    { return nil }
func (c careless) Configs() []launcher.Config { return c.configs }

func (c careless) Read(file launcher.File, r launcher.Request) (launcher.Reading, []finding.Finding) {
	fresh := launcher.Config{Place: file.Text.Place(), Rules: kubelet.Rules{Target: r.Target()}}
	c.configs = []launcher.Config{fresh}
	for line := range file.Text.Lines() {
		switch last := &c.configs[len(c.configs)-1]; {
		case strings.HasPrefix(line.String(), "--"):
			last.Invocation.Args = append(last.Invocation.Args, line.TrimSpace())
		case line.TrimSpace().Len() == 0:
			c.configs = append(c.configs, fresh)
		}
	}
	return c, nil
}

func (c careless) Write([]*kubelet.Plan) (launcher.File, []finding.Finding) {
	return launcher.File{Text: text.File("f", c.output)}, nil
}

func TestEditReturnsOnlyWhatReadsBackAsPlanned(t *testing.T) {
	const (
		input  = "--v=2\n--node-labels=a=1\n{% if x %}\n{% endif %}\n"
		labels = "--node-labels=a=1,b=2\n"
		blocks = "{% if x %}\n{% endif %}\n"
	)
	request := launcher.Request{Wanted: check.Merged(t, "labels: b=2"), Minor: version.MustParse("1.34")}
	edited, err := launcher.EditFile(careless{output: "--v=2\n" + labels + blocks}, "f", []byte(input), request)
	check.NoError(t, err)
	check.Equal(t, string(edited.Data), "--v=2\n"+labels+blocks)
	check.Equal(t, edited.Labels, map[string]string{"a": "1", "b": "2"})

	for name, c := range map[string]struct{ output, says string }{
		"a label is not written":  {input, "label b=2 cannot reach the Node"},
		"a label is lost":         {"--v=2\n--node-labels=b=2\n" + blocks, "label a=1 cannot reach the Node"},
		"a value is wrong":        {"--v=2\n--node-labels=a=1,b=3\n" + blocks, "cannot be told from the others"},
		"a taint appears":         {"--v=2\n" + labels + "--register-with-taints=t:NoSchedule\n" + blocks, "cannot be told from the others"},
		"another flag changes":    {"--v=3\n" + labels + blocks, "cannot be told from the others"},
		"the kubelet fails":       {"--v=2\n--node-labels=a=1,b=2,_\n" + blocks, "f:2:"},
		"a Node appears":          {"--v=2\n" + labels + "\n" + blocks, "would describe 2"},
		"a condition comes round": {"--v=2\n{% if x %}\n" + labels + "{% endif %}\n", "f:3: an edit would change whether"},
	} {
		t.Run(name, func(t *testing.T) {
			edited, err := launcher.EditFile(careless{output: c.output}, "f", []byte(input), request)
			check.Error(t, err, c.says)
			check.Equal(t, edited == nil, true)
		})
	}
}
