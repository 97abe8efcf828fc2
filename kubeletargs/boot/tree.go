package boot

import (
	"io/fs"

	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/boot/tree"
)

// A Tree is a directory of files, such as a repository, and says which of them to read.
type Tree struct {
	// FS has the files. One of them may refer to any other, and to nothing outside. If FS has the
	// method ReadLink, as described at [PredictFS], a link that is referred to resolves inside it.
	FS fs.FS
	// Name is the path of the directory, which the report puts before that of each file. It may be empty.
	Name string
	// Paths are the files to read and the directories to search, as paths in FS. The default is all of it.
	Paths []string
	// Skip reports whether a search leaves out a file, or a directory with all that is in it. It may be
	// nil, and may be called while Visit is. A search always leaves out .git, .terraform, links, Markdown, the source of programs, archives and media.
	Skip func(path string, isDir bool) bool
	// Visit, if it is set, is called with each file of Paths and of the search, from several
	// goroutines. It must not change or keep the content.
	Visit func(path string, content []byte)
	// Adjust, if it is set, returns the options for one file, given those so far, whose map and slice it
	// must not change. It is called from several goroutines. What Terraform makes of several files gets
	// their options in turn: those of the template, of the root's file, and of the root's .tfvars file.
	Adjust func(path string, o Options) Options
	// Language, if it is set, takes its own files out of the search, and evaluates them.
	Language Language
}

// A Language makes boot files and pools of the files of a tree. Package terraform has the only one,
// so that a program which does not need it links no HCL.
type Language = tree.Language

// PredictTree is [Predict] for the files of a tree, which it reads together: a pool meets its class or its
// bootstrap config in any file of Paths, and its patches anywhere in FS. Of the files that a search comes
// across, it reads those that [MayMention] labels or taints.
//
// The error is for the files in Paths that cannot be read or are past a limit. If a search comes
// across such a file, the report has an [Unread] note for it.
func PredictTree(t Tree, o Options) (*Report, error) {
	if len(t.Paths) == 0 {
		t.Paths = []string{"."}
	}
	search := tree.Search{FS: t.FS, Name: t.Name, Paths: t.Paths, Skip: t.Skip, Visit: t.Visit, Language: t.Language}
	if t.Adjust != nil {
		search.Adjust = func(path string, o machine.Options) machine.Options {
			return t.Adjust(path, publicOptions(o)).internal()
		}
	}
	report, err := tree.Read(search, tree.Reader{Catalog: catalog(), Options: o.internal(), Boot: bootFromFile})
	if err != nil {
		return nil, err
	}
	return publicReport(report), nil
}
