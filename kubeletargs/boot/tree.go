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
	// nil. A search always leaves out .git, links, Markdown and the source of programs.
	Skip func(path string, isDir bool) bool
}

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
	report, err := tree.Read(catalog(), tree.Search(t), func(name string, data []byte, around machine.Tree) (*machine.Report, error) {
		return machine.ReadFile(catalog(), o.internal(around), name, data, bootFromFile)
	})
	if err != nil {
		return nil, err
	}
	return publicReport(report), nil
}
