package eksscript

import (
	"regexp"
	"strings"

	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/launcher/eks"
	"github.com/nodemark/nodemark/internal/placeholder"
	"github.com/nodemark/nodemark/internal/text"
)

const windowsOption = "-KubeletExtraArgs"

var (
	// These patterns are for the shape of a script.
	powerShellCommand = regexp.MustCompile(`[^\n;|{}]+`)
	runsProgram       = regexp.MustCompile(`(?i)^\s*(?:<powershell>\s*)?(?:[&.]\s*\S|powershell|\S*\.ps1)`)
	optionAndValue    = regexp.MustCompile(`(?i)\s` + windowsOption + `\b[:\s]*(\S*)`)
	oneString         = regexp.MustCompile(`^(?:'x*'|"x*")$`)
)

// windowsCalls returns each call of Start-EKSBootstrap.ps1, in order. It is no parser of
// PowerShell: it knows comments, strings and where commands end. The error is a [finding.Finding].
func windowsCalls(source text.Text) ([]*call, error) {
	masked := placeholder.Mask(source.String())
	shape := eks.PowerShellShape(masked)
	var calls []*call
	for _, span := range powerShellCommand.FindAllStringIndex(shape, -1) {
		command := shape[span[0]:span[1]]
		if !runsProgram.MatchString(command) {
			continue
		}
		refuse := func(offset int, cause, remedy string) error {
			return finding.Refuse(source.From(span[0]+offset).Place(), cause, remedy)
		}
		uses := optionAndValue.FindAllStringSubmatchIndex(command, 2)
		switch {
		case len(uses) > 1:
			return nil, refuse(uses[1][2], "the kubelet's arguments are given a second time", "keep one")
		case len(uses) == 0 && strings.Contains(source.String()[span[0]:span[1]], eks.WindowsName):
			return nil, refuse(indentation(command), "this call gives the kubelet no arguments", "add "+windowsOption+" ''")
		case len(uses) == 0:
			continue
		}
		from, to := span[0]+uses[0][2], span[0]+uses[0][3]
		if !oneString.MatchString(shape[from:to]) || strings.ContainsAny(masked[from:to], "`\r\n") {
			return nil, refuse(uses[0][2], "only PowerShell can tell what the value of "+windowsOption+" is", oneWordRemedy)
		}
		expands := shape[from] == '"' && strings.Contains(source.String()[from:to], "$")
		calls = append(calls, &call{start: from + 1, end: to - 1, windows: true, expands: expands})
	}
	return calls, nil
}

func indentation(s string) int { return len(s) - len(strings.TrimLeft(s, " \t\r")) }
