package quote

import "github.com/nodemark/nodemark/internal/systemd"

// JoinEnvironment returns the line Environment="name=…" of a unit, without a
// line end, after which $name in ExecStart= expands to args. The text is always
// one line. The unit must say $name: ${name} is a single argument.
//
// It refuses what [JoinEnvironmentFile] refuses, except that a specifier such as %H in
// a label or taint stays as it is, so that systemd fills it in.
func JoinEnvironment(name string, args []string) (string, error) {
	return joinVariable(name, args, fillInEnvironment, func(value string) string {
		return "Environment=" + enclose(name+"="+value, unitDoubleQuoted, unitSingleQuoted)
	})
}

func fillInEnvironment(r reference) (string, error) {
	if r.isSpecifier() {
		return r.spelling, nil
	}
	return "", errVariableUnfilled
}

// SplitEnvironment returns what $name in ExecStart= expands to after the
// Environment= lines of text, which may be a whole unit or drop-in. The last
// assignment wins, and an empty Environment= forgets the earlier ones. Sections
// other than [Service] and all other settings are passed over, even
// EnvironmentFile= and UnsetEnvironment=, which systemd applies afterwards.
//
// It is an error if name is not assigned, if its value holds a specifier such
// as %H or an unclosed quote, or if systemd would ignore a part of any
// Environment= line, as it does the --b of Environment=NAME=--a --b.
func SplitEnvironment(name, text string) ([]string, error) {
	r := readStrictly(text)
	var last *systemd.Assignment
	for _, setting := range systemd.Service(r.source, r.notice) {
		if setting.Key != "Environment" {
			continue
		}
		if setting.Value.Len() == 0 {
			last = nil
		}
		for _, a := range systemd.Environment(setting.Value, r.notice) {
			if a.Name == name {
				last = &a
			}
		}
	}
	if last != nil {
		last.Value = systemd.Specifiers(last.Value, r.notice)
		// Escapes can spell what the text itself could not.
		r.check(last.Value, findUnfitForSystemd)
	}
	return r.expand(name, last)
}
