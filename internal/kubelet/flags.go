package kubelet

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/placeholder"
	"github.com/nodemark/nodemark/internal/syntax"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/nodemeta"
)

// The flags that name the config file, and the directory of its drop-ins.
const (
	ConfigFlag    = "config"
	ConfigDirFlag = "config-dir"
)

// CloudProviderFlag names the cloud provider. With ExternalCloud, a kubelet adds that
// provider's taint to its list.
const (
	CloudProviderFlag = "cloud-provider"
	ExternalCloud     = "--" + CloudProviderFlag + "=external"
)

const (
	hostnameFlag     = "hostname-override"
	registerNodeFlag = "register-node"
	schedulableFlag  = "register-schedulable"

	// MaxWord is the longest argument that Linux passes to a program: 128 KiB,
	// less the terminating NUL.
	MaxWord = 128<<10 - 1
)

// flag is one use of a flag, which takes up args[start:end]. A word that is no flag
// has no name.
type flag struct {
	name        string
	word, value text.Text
	start, end  int
}

func newFlag(word text.Text) flag {
	name, value, _ := syntax.CutFlag(word.String())
	return flag{name: name, word: word, value: word.From(word.Len() - len(value))}
}

// kind returns what the flag lists, or 0 if it is not one of our two.
func (f flag) kind() nodemeta.Kind {
	switch f.name {
	case syntax.LabelsFlag:
		return nodemeta.Label
	case syntax.TaintsFlag:
		return nodemeta.Taint
	}
	return 0
}

// swallowed returns the use of one of our flags that f has taken as its value.
func (f flag) swallowed() (flag, bool) {
	if f.end-f.start != 2 || !strings.HasPrefix(f.value.String(), "--") {
		return flag{}, false
	}
	inner := newFlag(f.value)
	return inner, inner.kind() != 0
}

// glued returns the uses of our flags that stand in f's value after a blank, because
// several words were passed as one.
func (f flag) glued() Flags {
	if !strings.Contains(f.value.String(), "--") {
		return nil
	}
	var words []text.Text
	for _, at := range wordPattern.FindAllStringIndex(placeholder.Mask(f.value.String()), -1) {
		if at[0] > 0 {
			words = append(words, f.value.Slice(at[0], at[1]))
		}
	}
	var inner Flags
	for i, word := range words {
		each := newFlag(word)
		if each.kind() == 0 || !strings.HasPrefix(word.String(), "--") {
			continue
		}
		if !strings.Contains(word.String(), "=") && i+1 < len(words) {
			each.value = words[i+1]
		}
		inner = append(inner, each)
	}
	return inner
}

var wordPattern = regexp.MustCompile(`\S+`)

// Unglue is the way out for a flag that has become a part of another's value.
const Unglue = "pass it as a word of its own: in a script take the quotes away, and in a unit write $NAME and not ${NAME}"

const oneWordEach = "pass each flag as a word of its own, and join it to its value with ="

// Flags are the flags of an invocation, in order.
type Flags []flag

// ScanFlags splits arguments as a kubelet does, for a launcher that must look at
// them before it can complete the [Invocation]. [Read] reports their faults.
func ScanFlags(args []text.Text, templated bool) Flags {
	r := &Reading{in: Invocation{Args: args, Templated: templated}}
	r.scan()
	return r.flags
}

// scan splits the arguments as the kubelet's parser does. A flag that is not in the
// table may be from a later minor or a distribution, so it passes, and a word
// without a dash after it is taken for its value.
func (r *Reading) scan() {
	args := r.in.Args
	r.flags = make(Flags, 0, len(args))
	for i := 0; i < len(args) && !r.faults.Full(); i++ {
		f, word, hasNext := newFlag(args[i]), args[i].String(), i+1 < len(args)
		valued, known := takesValue[f.name]
		hasValue, shorthand := strings.Contains(word, "="), !strings.HasPrefix(word, "--")
		fail := func(message, fix string) { r.faults.Add(r.wordFault(f.start, message, fix)) }
		switch f.start = i; {
		case word == "--" && hasNext:
			fail("the words after it are not flags, and a kubelet will not start with them", `drop the "--"`)
		case word == "--":
		case !strings.HasPrefix(word, "-") || word == "-":
			f.name = ""
			if !r.unresolved(word) {
				fail("a kubelet will not start with a word that belongs to no flag, even an empty one",
					`join a list with commas and no spaces, give a boolean flag its value after "=", and leave out the program's name`)
			}
		case shorthand && !known && word[1] == 'v': // Its value may follow at once, as in -v2.
			f.name, f.value = "v", f.word.From(len("-v"))
		case shorthand && f.name != "v" && f.name != "h" && !r.unresolved(f.name):
			fail("a kubelet will not start with this", "write two dashes")
		case strings.HasPrefix(word, "--=") || strings.HasPrefix(word, "---") && meantFlag(f.name) == "":
			fail("a kubelet will not start with a flag that has no name, or three dashes", "write --name=value")
		case !known && hasSpace(f.name) && !r.unresolved(f.name):
			fail("a kubelet will not start with a flag that has white space in its name", oneWordEach)
		case !known && meantFlag(f.name) != "":
			fail("a kubelet has no such flag, and will not start with it", fmt.Sprintf("did you mean --%s?", meantFlag(f.name)))
			if !hasValue && hasNext && !strings.HasPrefix(args[i+1].String(), "-") {
				i++
			}
		case hasValue:
		case known && !valued:
			f.value = text.Plain("true")
		case valued && !hasNext:
			fail("a kubelet will not start with a flag that lacks its value", "give one, or drop the flag")
		case valued, hasNext && !strings.HasPrefix(args[i+1].String(), "-"):
			i++
			f.value = args[i]
		}
		f.end = i + 1
		r.flags = append(r.flags, f)
	}
}

// unresolved reports whether s holds a placeholder that is filled in at boot.
func (r *Reading) unresolved(s string) bool {
	if r.in.Final {
		return r.in.Templated && placeholder.InFinal(s)
	}
	return r.in.Templated && placeholder.In(s)
}

// meantFlag returns which of our two flags an unknown name is a misspelling of, or "".
func meantFlag(name string) string {
	return map[string]string{"nodelabels": syntax.LabelsFlag, "registerwithtaints": syntax.TaintsFlag}[syntax.Closest(name, []string{"nodelabels", "registerwithtaints"})]
}

// wordFault returns a fault of the i'th argument. A word from a file may stand beside
// a secret, so there only the name of a flag is quoted.
func (r *Reading) wordFault(i int, message, fix string) finding.Finding {
	word := r.in.Args[i]
	place := word.Place()
	if name, _, _ := strings.Cut(word.String(), "="); place == (text.Place{}) {
		message = r.named(fmt.Sprintf("args[%d] %.80q: %s", i, word, message)).File
	} else if strings.HasPrefix(name, "-") {
		message = fmt.Sprintf("%.80s: %s", firstWord(name), message)
	}
	return finding.Fault(place, message, fix)
}

// Last returns the value of the last use of a flag, which is the one that counts.
func (fs Flags) Last(name string) (value text.Text, given bool) {
	f, given := fs.last(name)
	return f.value, given
}

func (fs Flags) last(name string) (flag, bool) {
	for _, f := range slices.Backward(fs) {
		if f.name == name {
			return f, true
		}
	}
	return flag{}, false
}

// isGreedy reports whether the flag is a bare boolean that takes the next word as its
// value in [kubelet.parseAgain].
func (f flag) isGreedy() bool {
	return !strings.Contains(f.word.String(), "=") && globalBooleans[f.name] != ""
}

// isOff reports whether a boolean flag is false.
func (f flag) isOff() bool {
	on, err := strconv.ParseBool(f.value.String())
	return err == nil && !on
}

func (fs Flags) externalCloud() bool {
	provider, _ := fs.Last(CloudProviderFlag)
	return provider.String() == "external"
}

// WordTooLong says why an argument of this length cannot be passed, and the way out.
func WordTooLong(length int) string {
	return finding.Detail(wordTooLong(length), fewerEntries)
}

const fewerEntries = "register with fewer entries, and apply the rest to the Node once that has joined"

func wordTooLong(length int) string {
	return fmt.Sprintf("the argument has %d bytes, and Linux starts no program with one of 128 KiB or more", length)
}

// TooLong returns the fault of an argument of this length.
func TooLong(place text.Place, length int) finding.Finding {
	return finding.Fault(place, wordTooLong(length), fewerEntries)
}
