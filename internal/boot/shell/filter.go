package shell

import (
	"regexp"
	"strings"

	"github.com/nodemark/nodemark/internal/boot/branch"
	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/placeholder"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/internal/userdata"
)

// filter follows a program that passes files or its input on.
func (s *shell) filter(in programCall) bool {
	name := in.name()
	letters := map[string]string{"tee": "ai", "base64": "dDi", "gunzip": "cdf", "zcat": "f", "gzip": "cdf"}
	c, ok := parseOptions(in.words[1:], letters[name], "")
	decodes := strings.ContainsAny(c.letters, "dD") || name == "gunzip" || name == "zcat"
	switch {
	case !ok, name == "envsubst" && len(c.operands) > 0, (name == "base64" || name == "gzip") && !decodes:
		return false
	case (name == "gzip" || name == "gunzip") && len(c.operands) > 0 && !c.has("c"):
		return false
	}
	s.status = success
	if name == "tee" {
		input := s.consume(emptyRest)
		for _, target := range c.operands {
			s.write(s.openOutput(branch.Of(target.Text), c.has("a"), target.Text), input)
		}
		s.write(s.fds[stdout], input)
		return true
	}
	if len(c.operands) == 0 {
		c.operands = []field{{Text: text.Plain("-")}}
	}
	for _, operand := range c.operands {
		input := s.input(operand.Text)
		if name == "cat" {
			s.write(s.fds[stdout], input)
			continue
		}
		each(s, input, func(input chunk) { s.write(s.fds[stdout], s.transformed(in, input)) }, s.query)
	}
	return true
}

// input returns what an operand of a filter stands for. A file that the input lacks may be absent.
func (s *shell) input(operand text.Text) branch.Value[chunk] {
	if operand.String() == "-" || operand.String() == "/dev/stdin" {
		return s.consume(emptyRest)
	}
	stored := s.stat(branch.Of(operand))
	found := holds(s, stored, func(stored machine.Stored) branch.Condition {
		if stored.File == nil && !stored.Absent || stored.Changed {
			return s.logic.Unknown()
		}
		return branch.Known(!stored.Absent)
	})
	if found != branch.Always {
		s.status = status{ok: s.logic.And(s.status.ok, found), code: 1, presumed: found != branch.Never && !stored.May(s.logic, s.when, isAbsent)}
		s.under(found.Not(), func() { s.writeUnknown(s.fds[stderr]) })
	}
	return branch.Map(stored, contentOfFile)
}

func isAbsent(stored machine.Stored) bool { return stored.Absent }

func (s *shell) transformed(in programCall, input chunk) branch.Value[chunk] {
	var content text.Text
	ok := !input.unknown
	switch {
	case !ok:
	case in.name() == "envsubst":
		return s.substituteVariables(input.Text, in.env)
	case in.name() == "base64" && strings.Trim(input.String(), "\r\n") == "":
	case in.name() == "base64":
		content, ok = userdata.Base64(input.Text)
	default:
		var err error
		content, err = s.Limits.Envelopes.Gunzip(input.Text)
		s.Limits.RefuseIfLimit(err)
		ok = err == nil
	}
	if !ok {
		s.status = s.presumedStatus()
		return branch.Of(chunk{unknown: true, from: input.from})
	}
	return branch.Of(chunkOf(s.Decoded(input.Text, content.String())))
}

var variableReference = regexp.MustCompile(`\$(?:[A-Za-z_]\w*|\{[A-Za-z_]\w*\})`)

// substituteVariables does what envsubst does.
func (s *shell) substituteVariables(t text.Text, env *machine.Environment) branch.Value[chunk] {
	inner := s.newShell(env, s.when)
	var pieces branch.Sequence[piece]
	done := 0
	for _, at := range variableReference.FindAllStringIndex(t.String(), -1) {
		spelling := t.Slice(at[0], at[1])
		if placeholder.IsToken(spelling.String()) || !s.Limits.Charge(limit.Step, 2, spelling) {
			continue
		}
		pieces.Add(piece{t.Slice(done, at[0]), quoted})
		pieces.AddValue(branch.Map(inner.lookup(strings.Trim(spelling.String(), "${}")), func(v variable) []piece {
			if v.state == machine.Inherited {
				return []piece{{inPlaceOf(spelling, placeholder.Token(spelling.String())), quoted}}
			}
			return []piece{{v.first(), quoted}}
		}))
		done = at[1]
	}
	pieces.Add(piece{t.From(done), quoted})
	return branch.Map(pieces.Value(), func(all []piece) chunk { return chunkOf(s.joinPieces(all)) })
}
