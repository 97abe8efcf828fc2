package eksscript

import (
	"path"
	"slices"
	"strings"

	sh "mvdan.cc/sh/v3/syntax"

	"github.com/nodemark/nodemark/internal/boot/shell"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/launcher/eks"
	"github.com/nodemark/nodemark/internal/placeholder"
	"github.com/nodemark/nodemark/internal/syntax"
	"github.com/nodemark/nodemark/internal/text"
)

const option = eks.ExtraArgsOption

// oneWordRemedy is the remedy for a value of the kubelet's flags that an edit cannot read.
const oneWordRemedy = "write the value as the next word, on one line, in one pair of quotes and with no escape"

// wrappers run the command that follows their own options.
var wrappers = []string{"sudo", "env", "exec", "time", "timeout", "nohup", "command", "retry", "bash", "sh"}

// printers only show their arguments.
var printers = []string{"echo", "printf", "logger", ":"}

// shellScript finds the calls of bootstrap.sh in one script.
type shellScript struct {
	source text.Text
	// shape is the source with its placeholders masked, since a template need not be valid
	// shell. Its offsets are those of the source.
	shape string
	calls []*call
}

// shellCalls returns each call, in order. The error is a [finding.Finding].
func shellCalls(source text.Text) ([]*call, error) {
	s := &shellScript{source: source, shape: placeholder.Mask(source.String())}
	tree, err := shell.Parse(source, s.shape)
	if err != nil {
		return nil, err
	}
	sh.Walk(tree, func(n sh.Node) bool {
		if statement, ok := n.(*sh.Stmt); ok && err == nil {
			err = s.readStatement(statement)
		}
		return err == nil
	})
	slices.SortFunc(s.calls, func(a, b *call) int { return a.start - b.start })
	return s.calls, err
}

func start(n sh.Node) int { return int(n.Pos().Offset()) }

func end(n sh.Node) int { return int(n.End().Offset()) }

// spelling returns a word as it is written, less the quotes round it.
func (s *shellScript) spelling(w *sh.Word) string {
	return strings.Trim(s.source.String()[start(w):end(w)], `"'`)
}

func (s *shellScript) refuse(at sh.Node, cause, remedy string) error {
	return finding.Refuse(s.source.From(start(at)).Place(), cause, remedy)
}

// readStatement adds the call of bootstrap.sh that a statement is, if it is one.
func (s *shellScript) readStatement(statement *sh.Stmt) error {
	command, _ := statement.Cmd.(*sh.CallExpr)
	if command == nil || len(command.Args) == 0 {
		return nil
	}
	words := command.Args
	if slices.Contains(printers, s.spelling(words[0])) && !slices.ContainsFunc(statement.Redirs, writesScript) {
		return nil
	}
	if err := s.checkStrings(statement, words); err != nil {
		return err
	}
	hasOption := slices.ContainsFunc(words, func(w *sh.Word) bool { return strings.HasPrefix(s.spelling(w), option) })
	if hasOption && strings.HasPrefix(s.spelling(words[0]), "--") {
		return s.refuse(words[0], "this line is a command of its own, so bootstrap.sh never gets its "+option,
			"end the line before it with a backslash, and put no comment or blank line between the two")
	}
	for i, w := range words {
		name := s.spelling(w)
		mayBeScript := path.Base(name) == "bootstrap.sh" || i == 0 && placeholder.In(name)
		if strings.HasSuffix(name, eks.BootstrapPath) || hasOption && mayBeScript {
			return s.addCall(words[i:])
		}
		if !slices.Contains(wrappers, path.Base(s.spelling(words[0]))) {
			break
		}
	}
	return nil
}

// writesScript reports whether a redirection goes to a file that looks like a script.
func writesScript(r *sh.Redirect) bool {
	return r.Word != nil && strings.HasSuffix(r.Word.Lit(), ".sh")
}

// checkStrings refuses a call that is text for another shell, such as one in a here-document.
func (s *shellScript) checkStrings(statement *sh.Stmt, words []*sh.Word) error {
	for _, redirect := range statement.Redirs {
		if redirect.Hdoc != nil {
			words = append(slices.Clip(words), redirect.Hdoc)
		}
	}
	for _, w := range words {
		if at := eks.FindInCode(s.source.Slice(start(w), end(w)), eks.BootstrapPath+" "); at.Len() > 0 {
			return finding.Refuse(at.Place(), "this call of bootstrap.sh is in a string or a here-document, which may be run later",
				"call it as a command of the script itself")
		}
	}
	return nil
}

// addCall takes the words of a call. Each option of the script has the next word as its
// value, and the first word that is no option is the cluster's name.
func (s *shellScript) addCall(words []*sh.Word) error {
	var value *sh.Word
	// open is a placeholder after the flags, which may stand for others that replace them.
	var open *sh.Word
	named := false
	for i := 1; i < len(words); i++ {
		switch word := s.spelling(words[i]); {
		case word == option && value != nil:
			return s.refuse(words[i], "the kubelet's arguments are given a second time, and only the last count", "keep one")
		case word == option && i+1 < len(words):
			i++
			value, open = words[i], nil
		case strings.HasPrefix(word, option):
			return s.refuse(words[i], "bootstrap.sh knows "+option+" only as a word of its own, before its value", oneWordRemedy)
		case strings.Contains(word, syntax.LabelsFlag) || strings.Contains(word, syntax.TaintsFlag):
			return s.refuse(words[i], "this flag is not in the value of "+option+", and bootstrap.sh passes over it",
				"put all of the kubelet's flags between one pair of quotes")
		case eks.TakesValue(word) && (i+1 == len(words) || s.spelling(words[i+1]) == option):
			return s.refuse(words[i], word+" has no value, so bootstrap.sh would take "+option+" for one", "give it a value, or drop it")
		case strings.HasPrefix(word, "-"):
			if !strings.Contains(word, "=") && i+1 < len(words) && !strings.HasPrefix(s.spelling(words[i+1]), "--") {
				i++
			}
		case named && placeholder.In(word):
			open = words[i]
		default:
			named = true
		}
	}
	switch {
	case open != nil:
		return s.refuse(open, "this placeholder may stand for "+option+", and bootstrap.sh takes only the last", "fill it in first, or put "+option+" after it")
	case value != nil:
		return s.addValue(value)
	}
	if at := eks.FindInCode(s.source, eks.ExtraArgsVariable); at.Len() > 0 {
		return finding.Refuse(at.Place(), "bootstrap.sh may take the kubelet's flags from this variable, which "+option+" would hide",
			"pass them with "+option)
	}
	last := end(words[len(words)-1])
	s.calls = append(s.calls, &call{start: last, end: last, before: " " + option + " '", after: "'"})
	return nil
}

// addValue takes the word that has the kubelet's flags, if it needs no shell to be understood.
func (s *shellScript) addValue(w *sh.Word) error {
	shape, spelling := s.shape[start(w):end(w)], s.source.String()[start(w):end(w)]
	c := &call{start: start(w) + 1, end: end(w) - 1}
	plain := len(w.Parts) == 1 && !strings.ContainsAny(shape, "\r\n")
	switch shape[0] {
	case '\'':
	case '"':
		plain = plain && !strings.ContainsAny(shape, "\\`")
		c.expands = strings.Contains(spelling, "$")
	default:
		plain = plain && shape == spelling && !strings.ContainsAny(shape, "\\`$*?~")
		c = &call{start: start(w), end: end(w), before: "'", after: "'"}
	}
	if !plain {
		return s.refuse(w, "only a shell can tell what the value of "+option+" is", oneWordRemedy)
	}
	s.calls = append(s.calls, c)
	return nil
}
