package quote

import "strings"

const errNotAssignment reason = `systemd ignores this word, which is not NAME=value; put the whole assignment in quotes, as in "NAME=--a --b"`

// JoinEnvironment returns the line Environment="name=…" of a unit, without a
// line end, after which $name in ExecStart= expands to args. The text is always
// one line. The unit must say $name: ${name} is a single argument.
//
// It refuses what [JoinEnvironmentFile] refuses.
func JoinEnvironment(name string, args []string) (string, error) {
	return joinVariable(name, args, func(value string) string {
		return "Environment=" + enclose(name+"="+value, unitDoubleQuoted, unitSingleQuoted)
	})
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
	if !isVariableName(name) {
		return nil, errorInVariable(name, errVariableName)
	}
	settings, err := environmentSettings(text)
	if err != nil {
		return nil, err
	}
	value, err := lastAssignment(name, settings)
	if err != nil {
		return nil, err
	}
	if value, err = resolveSpecifiers(value); err != nil {
		return nil, err
	}
	// Escapes can spell what the text itself could not.
	if i, err := findUnfitForSystemd(value.String()); err != nil {
		return nil, value.fail(i, err)
	}
	return splitVariable(value)
}

// environmentSettings returns what follows each Environment= that applies to
// the service.
func environmentSettings(text string) ([]*excerpt, error) {
	lines, err := unitLines(text, len(text)-len(strings.TrimPrefix(text, byteOrderMark)), false)
	if err != nil {
		return nil, err
	}
	var settings []*excerpt
	inService := true // lines handed over without a header are meant for it
	for _, line := range lines {
		key, _, isSetting := strings.Cut(line.String(), "=")
		switch trimmed := strings.Trim(key, systemdBlanks); {
		case strings.HasPrefix(trimmed, "["):
			inService = trimmed == "[Service]"
		case inService && isSetting && trimmed == "Environment":
			settings = append(settings, line.slice(len(key+"="), len(line.bytes)))
		}
	}
	return settings, nil
}

// lastAssignment returns the value that settings leave to name.
func lastAssignment(name string, settings []*excerpt) (*excerpt, error) {
	var value *excerpt
	for _, setting := range settings {
		words, err := splitSystemdWords(setting, unescapeUnit)
		if err != nil {
			return nil, err
		}
		if len(words) == 0 {
			value = nil
		}
		for _, word := range words {
			key, _, isAssignment := strings.Cut(word.String(), "=")
			if !isAssignment || !isVariableName(key) {
				return nil, errorAt(word.source, word.offset, errNotAssignment)
			}
			if key == name {
				value = word.slice(len(key+"="), len(word.bytes))
			}
		}
	}
	if value == nil {
		return nil, errorInVariable(name, errVariableAbsent)
	}
	return value, nil
}
