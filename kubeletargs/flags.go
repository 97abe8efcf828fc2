package kubeletargs

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/nodemark/nodemark/internal/flagtext"
)

const (
	labelsFlag        = flagtext.LabelsFlag
	taintsFlag        = flagtext.TaintsFlag
	configFlag        = "config"
	configDirFlag     = "config-dir"
	cloudProviderFlag = "cloud-provider"
	registerNodeFlag  = "register-node"
	schedulableFlag   = "register-schedulable"

	// maxWord is the longest argument that Linux passes to a program: 128 KiB,
	// less the terminating NUL.
	maxWord = 128<<10 - 1
)

// flag is one use of a flag, which takes up args[start:end].
type flag struct {
	name, value string
	start, end  int
}

type flags []flag

// scanFlags splits arguments as the kubelet's parser does. We do not know every
// flag, so a word without a dash is taken for the value of an unknown flag
// before it.
func scanFlags(in Invocation) (flags, error) {
	var found flags
	var errs []error
	fail := func(i int, detail string) {
		errs = append(errs, fmt.Errorf("args[%d] %.80q: %s", i, in.Args[i], detail))
	}
	const stray = "a kubelet will not start with a word that belongs to no flag, even an empty one; join a list with commas and no spaces, and leave out the program's name"

	for i := 0; i < len(in.Args); i++ {
		word, hasNext := in.Args[i], i+1 < len(in.Args)
		name, value, hasValue := flagtext.CutFlag(word)
		f := flag{name: name, value: value, start: i}
		needsValue := slices.Contains([]string{labelsFlag, taintsFlag, configFlag, configDirFlag, cloudProviderFlag}, f.name)
		isBool := f.name == registerNodeFlag || f.name == schedulableFlag
		switch {
		case word == "--" && hasNext:
			fail(i, `the words after it are not flags, and a kubelet will not start with them; drop the "--"`)
			continue
		case !strings.HasPrefix(word, "-") || word == "-":
			if filledAtBoot := in.Templated && hasPlaceholder(word); !filledAtBoot {
				fail(i, stray)
			}
			continue
		case !strings.HasPrefix(word, "--") && (needsValue || isBool):
			fail(i, "a kubelet will not start with this; write two dashes")
		case hasValue:
		case isBool:
			f.value = "true"
		case needsValue && !hasNext:
			fail(i, "a kubelet will not start with a flag that lacks its value; give one, or drop the flag")
		case needsValue, hasNext && !strings.HasPrefix(in.Args[i+1], "-"):
			i++
			f.value = in.Args[i]
		}
		f.end = i + 1
		found = append(found, f)
	}
	return found, errors.Join(errs...)
}

// last returns the value of the last use of a flag, which is the one that counts.
func (fs flags) last(name string) (value string, ok bool) {
	for _, f := range fs {
		if f.name == name {
			value, ok = f.value, true
		}
	}
	return value, ok
}

// isOff reports whether a boolean flag is given, and not as true.
func (fs flags) isOff(name string) bool {
	text, given := fs.last(name)
	on, _ := strconv.ParseBool(text)
	return given && !on
}

func (fs flags) externalCloud() bool {
	provider, _ := fs.last(cloudProviderFlag)
	return provider == "external"
}

// replace returns args with one use of each of our two flags, where its first
// use was or else at the end. An empty value gives no flag.
func (fs flags) replace(args []string, labels, taints string) []string {
	out := make([]string, 0, len(args)+2)
	write := func(name string, value *string) {
		if *value != "" {
			out, *value = append(out, "--"+name+"="+*value), ""
		}
	}
	done, end := 0, len(args)
	for _, f := range fs {
		switch f.name {
		case labelsFlag:
			out, done = append(out, args[done:f.start]...), f.end
			write(labelsFlag, &labels)
		case taintsFlag:
			out, done = append(out, args[done:f.start]...), f.end
			write(taintsFlag, &taints)
		case "":
			if args[f.start] == "--" {
				end = f.start // No flag may follow it.
			}
		}
	}
	out = append(out, args[done:end]...)
	write(labelsFlag, &labels)
	write(taintsFlag, &taints)
	return append(out, args[end:]...)
}

func checkWordLengths(args []string) error {
	var errs []error
	for i, word := range args {
		if len(word) > maxWord {
			errs = append(errs, fmt.Errorf("args[%d] %.40q…: %s", i, word, wordTooLong(len(word))))
		}
	}
	return errors.Join(errs...)
}

func wordTooLong(length int) string {
	return fmt.Sprintf("the argument has %d bytes, and Linux starts no program with one of 128 KiB or more; register with fewer entries, and apply the rest with nodesync", length)
}
