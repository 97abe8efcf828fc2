package main

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// A directory is an [os.DirFS] that never waits for a pipe which it only comes across.
type directory struct {
	files fs.FS
	dir   string
	// named has the paths of the command line, which may be pipes.
	named map[string]bool
}

func newDirectory(dir string, named []string) directory {
	d := directory{os.DirFS(dir), dir, map[string]bool{}}
	for _, file := range named {
		d.named[file] = true
	}
	return d
}

// Open also saves four system calls for each file, by which package os would find that it cannot be polled.
func (d directory) Open(name string) (fs.File, error) {
	if d.named[name] || !fs.ValidPath(name) {
		return d.files.Open(name)
	}
	file, err := os.OpenFile(filepath.Join(d.dir, name), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: errors.Unwrap(err)}
	}
	return file, nil
}

func (d directory) Stat(name string) (fs.FileInfo, error) { return fs.Stat(d.files, name) }

// ReadLink lets package boot resolve links inside the directory. Before Go 1.25, os.DirFS has no such method.
func (d directory) ReadLink(name string) (string, error) {
	return os.Readlink(filepath.Join(d.dir, name))
}
