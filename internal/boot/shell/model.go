package shell

import (
	"cmp"
	"strings"

	"github.com/nodemark/nodemark/internal/boot/machine"
)

// A model follows a program on one path. It reports false for a use of it that is not modelled.
type model func(s *shell, in programCall) bool

// modelOf returns nil for a program that is not modelled.
func modelOf(name string) model {
	switch name {
	case "cat", "tee", "envsubst", "base64", "gunzip", "zcat", "gzip":
		return (*shell).filter
	case "cp", "mv", "install":
		return (*shell).copyFiles
	case "rm":
		return (*shell).remove
	case "ln":
		return (*shell).link
	case "mkdir", "touch", "chmod", "chown", "sleep":
		return (*shell).housekeeping
	case "mktemp":
		return (*shell).makeTemporary
	case "sed", "perl", "yq", "awk", "gawk":
		return (*shell).textEditor
	case "curl", "wget":
		return (*shell).download
	case "tar", "unzip", "rsync":
		return (*shell).unpack
	case "systemctl":
		return (*shell).systemctl
	}
	return nil
}

// A commandLine is the arguments of a program, taken apart.
type commandLine struct {
	// letters has its options. A long one counts as its letter.
	letters  string
	operands []field
}

func (c commandLine) has(letter string) bool { return strings.Contains(c.letters, letter) }

var longOptions = map[string]string{
	"--append": "a", "--decode": "d", "--decompress": "d", "--force": "f", "--parents": "p", "--recursive": "r", "--symbolic": "s", "--verbose": "v",
}

// parseOptions reports false for an option that is not among the letters. Those of valued take a value.
func parseOptions(args []field, letters, valued string) (c commandLine, ok bool) {
	for i := 0; i < len(args); i++ {
		word := args[i].String()
		if word == "--" {
			c.operands = append(c.operands, args[i+1:]...)
			break
		}
		if word == "-" || !machine.IsFlag(args[i].Text) {
			c.operands = append(c.operands, args[i])
			continue
		}
		options := cmp.Or(longOptions[word], word[1:])
		if at := strings.IndexAny(options, valued); at >= 0 {
			if at == len(options)-1 {
				i++
			}
			options = options[:at]
		}
		if strings.Trim(options, letters) != "" {
			return c, false
		}
		c.letters += options
	}
	return c, true
}
