package terraform

import (
	"iter"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/boot/mention"
	"github.com/nodemark/nodemark/internal/boot/tree"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/kubeletargs/boot/terraform/internal/eval"
)

// A search finds the roots of a tree that may set labels or taints. It parses nothing for that.
type search struct {
	tree *tree.Tree
	// blocks has the types of resources, and the sources of modules, that are pools.
	blocks []string

	mutex sync.Mutex
	dirs  map[string]*directory
	// values has, for each file of values, whether it may set labels or taints.
	values map[string]bool
	plans  []plan
	// named has the files that the search names, and the directories of those.
	named map[string]bool
	// tooLarge has the files that are past the limit on size.
	tooLarge []string
}

// A directory is what the text of one module shows.
type directory struct {
	// mentions says that it may set labels or taints by itself, and readsFiles that it calls a function that reads a file.
	mentions, readsFiles bool
	// calls has the directories of its local modules, and names the base names in its paths of files.
	calls, names []string
}

func newSearch(t *tree.Tree) *search {
	s := &search{tree: t, dirs: map[string]*directory{}, values: map[string]bool{}, named: map[string]bool{}}
	for _, traits := range t.Catalog.Traits {
		s.blocks = append(s.blocks, traits.Blocks...)
	}
	return s
}

func isState(name string) bool { return strings.Contains(path.Base(name), ".tfstate") }

// Take keeps what a file of Terraform's shows. It takes a state too, so that nothing reads it.
func (s *search) Take(name, content string, isNamed bool) bool {
	isValues := strings.HasSuffix(strings.TrimSuffix(name, ".json"), ".tfvars")
	isPlan := looksLikePlan(content)
	if isState(name) && !isNamed {
		return true
	}
	if !eval.IsConfig(name) && !isValues && !isPlan {
		return false
	}
	shown := s.scan(path.Dir(name), content)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if isNamed {
		s.named[name], s.named[path.Dir(name)] = true, true
	}
	switch {
	case len(content) > limit.MaxSize:
		s.tooLarge = append(s.tooLarge, name)
	case isValues:
		s.values[name] = shown.mentions || isNamed || strings.Contains(content, "label")
	case eval.IsConfig(name):
		shown.mentions = shown.mentions || isNamed
		s.addDirectory(path.Dir(name), shown)
	case shown.mentions:
		s.plans = append(s.plans, plan{name, text.File(s.tree.NameOf(name), content)})
	}
	return true
}

var (
	localSource = regexp.MustCompile(`^source\s*=\s*"(\.[^"\n]*)"`)
	fileName    = regexp.MustCompile(`^file(?:base64)?\(\s*"([^"\n]*)"`)
)

// scan returns what the text of one file in a directory shows. A comment may make it show too much.
func (s *search) scan(dir, content string) directory {
	var d directory
	// In a quoted script, an escape ends a comment as a line break does.
	unescaped := strings.ReplaceAll(content, `\n`, "\n")
	d.mentions = s.hasPool(content) || s.tree.Catalog.Vocabulary.Holds(unescaped, mention.Possible) || strings.Contains(content, "taint")
	for rest := range occurrences(content, "source") {
		if match := localSource.FindStringSubmatch(rest); match != nil {
			d.calls = append(d.calls, path.Join(dir, match[1]))
		}
	}
	for _, call := range []string{"file(", "filebase64("} {
		for rest := range occurrences(content, call) {
			d.readsFiles = true
			if match := fileName.FindStringSubmatch(rest); match != nil {
				d.names = append(d.names, strings.Clone(path.Base(match[1])))
			}
		}
	}
	return d
}

func (s *search) hasPool(content string) bool {
	// The first letter is left out, since the source of Azure's module is written with a capital.
	return slices.ContainsFunc(s.blocks, func(block string) bool { return strings.Contains(content, block[1:]) })
}

// mayMatter is [eval.Loader.MayMatter]. It must be true of each resource in which [root.collect],
// [run.noteMentions] or [root.collectUnused] would find anything.
func (s *search) mayMatter(block string) bool {
	holds := func(least mention.Weight) bool { return s.tree.Catalog.Vocabulary.Holds(block, least) }
	if holds(mention.Hint) && (holds(mention.Possible) || scriptName.MatchString(block)) {
		return true
	}
	has := func(word string) bool { return strings.Contains(block, word) }
	// The parts of cloudinit_config and the items of inline are joined before they are searched.
	return has("cloudinit_config") || has("inline") || has("apiVersion") || isEntryName(block) || s.hasPool(block) || s.tree.Catalog.MayDefine(block)
}

// occurrences yields the text at each occurrence of a word, cut to a length that holds any likely path.
func occurrences(content, word string) iter.Seq[string] {
	const longestPath = 512
	return func(yield func(string) bool) {
		for {
			i := strings.Index(content, word)
			if i < 0 || !yield(content[i:min(len(content), i+longestPath)]) {
				return
			}
			content = content[i+len(word):]
		}
	}
}

func (s *search) addDirectory(dir string, shown directory) {
	d := s.dirs[dir]
	if d == nil {
		d = &directory{}
		s.dirs[dir] = d
	}
	d.mentions = d.mentions || shown.mentions
	d.readsFiles = d.readsFiles || shown.readsFiles
	d.calls = append(d.calls, shown.calls...)
	d.names = append(d.names, shown.names...)
}

// roots returns the directories that may set labels or taints, by themselves, by a file that they read or by a module that
// they call. Those that no other is seen to call come first, and the others are roots only if none of those reaches them.
func (s *search) roots(mentioning []string) (uncalled, called []string) {
	s.markReaders(mentioning)
	callers := map[string][]string{}
	isOutside := func(dir string) bool { return s.dirs[dir] == nil }
	var marked []string
	for dir, d := range s.dirs {
		for _, callee := range d.calls {
			callers[callee] = append(callers[callee], dir)
		}
		// Of a module that the search lacks, nothing is known.
		if d.mentions || slices.ContainsFunc(d.calls, isOutside) {
			marked = append(marked, dir)
		}
	}
	seen := map[string]bool{}
	for len(marked) > 0 {
		dir := marked[0]
		marked = marked[1:]
		switch {
		case seen[dir]:
		case len(callers[dir]) == 0:
			uncalled = append(uncalled, dir)
		default:
			called = append(called, dir)
			marked = append(marked, callers[dir]...)
		}
		seen[dir] = true
	}
	slices.Sort(uncalled)
	slices.Sort(called)
	return uncalled, called
}

// markReaders marks each directory that may read a file with a mention: one of a name that it has, or one below it.
func (s *search) markReaders(mentioning []string) {
	names, below := map[string]bool{}, map[string]bool{}
	for _, file := range mentioning {
		names[path.Base(file)] = true
		for dir := path.Dir(file); !below[dir]; dir = path.Dir(dir) {
			below[dir] = true
		}
	}
	for dir, d := range s.dirs {
		d.mentions = d.mentions || d.readsFiles && below[dir] || slices.ContainsFunc(d.names, func(name string) bool { return names[name] })
	}
}
