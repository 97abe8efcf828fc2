package machine

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/nodemark/nodemark/internal/boot/branch"
	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/placeholder"
	"github.com/nodemark/nodemark/internal/text"
)

// A View is a machine as a launcher sees it. Through it a launcher reads the files and
// commands, accounts for mentions, and describes Nodes and other machines. Only a [Machine]
// has the methods that write files and run commands.
type View struct {
	*Reading
	*state
	moment
}

// state is all that a machine has.
type state struct {
	// Logic has the conditions of its scripts. Unseen is the one that code and programs which the
	// input lacks change all that they could. It is one for them all, since what stays true if
	// each does its worst stays true if only some do.
	Logic  *branch.Logic
	Unseen branch.Condition
	// raced is the condition that a launcher gets the files which are written while it starts.
	// supposed is that it gets those which are written afterwards. That is never so, and only
	// shows what they would have given.
	raced, supposed branch.Condition
	// failed is the condition that a script ends with a failure which nothing tests for, and failedInCallee
	// that one does whose caller goes on. [Machine.Fail] adds to them.
	failed, failedInCallee branch.Condition
	// outcome is nil until the machine boots. Until then nothing may ask for a [File].
	outcome *branch.Outcome

	// place is where the machine is described.
	place text.Place
	// depth is the number of files and scripts that the present one is inside.
	depth int
	// root is set if the machine's files are all there, so that any other is absent.
	root *root

	// clock counts the edits of files, and booted is its value when the machine began to boot.
	clock, booted int
	// launched is the moment of the last [Machine.Launch], and starts has the start of each unit by its name.
	launched moment
	starts   map[string]start
	// revisions has the latest revision of each path. Of those that depend on a condition, entries
	// remembers what they are on this outcome.
	revisions map[string]*revision
	entries   map[*revision]*entry
	// paths are in the order in which they were first written. Those in changed have had a [Change].
	paths, changed []string
	// index has each path of any outcome and each directory of one, with the paths right under it.
	index map[string][]string
	// dirs has the directories that scripts make.
	dirs     map[string]bool
	loose    []branch.Value[*File]
	messages []*File
	ran      map[fileKey]bool

	calls []call
	// commands caches [View.Commands], which has gone through the first callsSeen calls.
	commands  []*Command
	callsSeen int
	// callsBooted is the number of calls that the machine had when it began to boot.
	callsBooted int
	services    map[string]*Service
	masked      map[string]bool
	pool        *Pool
	rewrite     *Rewrite

	// shared are the findings that hold for each of its Nodes.
	shared []finding.Finding
	// doubts are such notes too, but mean nothing if there is no Node.
	doubts []finding.Finding
	// doubted is set by [Machine.DoubtAll].
	doubted bool
	losses  []loss
	nodes   []Judged
	// described has the findings of no Node, and the reports of other machines.
	described Report

	children     []*Machine
	givenToChild text.Set
}

// A fileKey is a path, or else a loose file.
type fileKey struct {
	path  string
	loose *File
}

func keyOf(f *File) fileKey {
	if f.Path != "" {
		return fileKey{path: f.Path}
	}
	return fileKey{loose: f}
}

// IsRoot reports whether all of the machine's files are known, so that any other is absent.
func (m *View) IsRoot() bool { return m.root != nil }

// HasNodes reports whether a launcher that was asked earlier has found a Node for the machine.
func (m *View) HasNodes() bool { return len(m.nodes) > 0 }

// HasCommands reports whether, on any path, the machine runs a command that a launcher reads.
func (m *View) HasCommands() bool { return len(m.calls) > 0 }

// HasRun reports whether a file has been run as a script or a unit.
func (m *View) HasRun(f *File) bool { return m.ran[keyOf(f)] }

// Messages returns the MIME messages of its user data that have a [Part] for a launcher.
func (m *View) Messages() []*File { return m.messages }

// Service returns the service of that name that was started last, or nil.
func (m *View) Service(name string) *Service { return m.services[name] }

// IsMasked reports whether the unit of that name is masked.
func (m *View) IsMasked(name string) bool { return m.masked[name] }

// HasPlaceholder reports whether something has yet to fill in a part of s. In a machine's
// root, nothing fills in a marker.
func (m *View) HasPlaceholder(s string) bool {
	if m.IsRoot() {
		return placeholder.InFinal(s)
	}
	return placeholder.In(s)
}

// usualDirs are the directories that every image has.
var usualDirs = []string{"/", "/etc", "/etc/default", "/etc/sysconfig", "/usr/local/bin", "/tmp"}

// IsDir reports whether a path is known to be a directory.
func (m *View) IsDir(name string) bool {
	return m.dirs[name] || len(m.index[name]) > 0 || strings.HasSuffix(name, ".d") || slices.Contains(usualDirs, name) ||
		slices.ContainsFunc(m.Catalog.Traits, func(t Traits) bool { return slices.Contains(t.Dirs, name) })
}

// child returns an empty machine for a text of this one.
func (m *View) child(of text.Text) *Machine {
	m.Limits.Charge(limit.Record, 4, of)
	c := newMachine(m.Reading, of.Place())
	c.depth, c.doubts, c.doubted = m.depth+1, slices.Clip(m.doubts), m.doubted
	c.pool = m.pool
	return c
}

// Provision boots another machine, with the files and commands that a bootstrap config lists.
// A launcher that gives the config's Nodes does so in find, which may be nil.
func (m *View) Provision(doc *document.File, spec *yaml.Node, find func(*View) []Judged) {
	c := m.child(doc.Text(spec))
	m.Catalog.hooks.Provision(c, doc, spec)
	m.AddReport(m.Catalog.hooks.Boot(c, find))
}
