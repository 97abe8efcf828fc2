package lab

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// Both are on a tmpfs, so a sandbox leaves no files behind.
const (
	homeDir = "/run/home"
	tempDir = "/run/tmp"
)

// scratchDirs are where a kubelet writes. A sandbox has an empty tmpfs on each.
var scratchDirs = []string{"/run", "/var/lib", "/var/log", "/usr/libexec"}

// confine turns the namespaces made by sandboxCommand into a sandbox.
func confine() error {
	if err := checkNamespaces(); err != nil {
		return fmt.Errorf("%s is set outside a sandbox: %w", roleEnv, err)
	}
	if err := mountFilesystems(); err != nil {
		return err
	}
	if err := raiseLoopback(); err != nil {
		return fmt.Errorf("bringing up loopback: %w", err)
	}
	return errors.Join(os.Mkdir(homeDir, 0o700), os.Mkdir(tempDir, 0o700))
}

// checkNamespaces keeps a stray environment variable from hiding the host's
// /run and starting a kubelet on it.
func checkNamespaces() error {
	if pid := os.Getpid(); pid != 1 {
		return fmt.Errorf("the process ID is %d, not 1", pid)
	}
	uidMap, err := os.ReadFile("/proc/self/uid_map")
	if err != nil {
		return err
	}
	if m := strings.Fields(string(uidMap)); len(m) != 3 || m[0] != "0" || m[1] == "0" || m[2] != "1" {
		return fmt.Errorf("the user map %q is not from root to one unprivileged user", m)
	}
	interfaces, err := net.Interfaces()
	if err != nil {
		return err
	}
	for _, i := range interfaces {
		if i.Flags&net.FlagUp != 0 {
			return fmt.Errorf("network interface %s is already up", i.Name)
		}
	}
	return nil
}

func mountFilesystems() error {
	if err := mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE); err != nil {
		return err
	}
	if err := mount("proc", "/proc", "proc", unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC); err != nil {
		return err
	}
	for _, dir := range scratchDirs {
		// Where the host has no such directory, there is nothing to hide.
		if err := mount("tmpfs", dir, "tmpfs", unix.MS_NOSUID|unix.MS_NODEV); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	// A kubelet that cannot open the kernel log exits.
	return mount("/dev/null", "/dev/kmsg", "", unix.MS_BIND)
}

func mount(source, target, fstype string, flags uintptr) error {
	if err := unix.Mount(source, target, fstype, flags, ""); err != nil {
		return &fs.PathError{Op: "mount", Path: target, Err: err}
	}
	return nil
}

func raiseLoopback() error {
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP)
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	return errors.Join(unix.IoctlIfreq(fd, unix.SIOCSIFFLAGS, request), unix.Close(fd))
}
