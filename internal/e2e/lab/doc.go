// Package lab runs real Kubernetes programs for the end-to-end tests. It does
// not import nodemark, so that it can judge it.
//
// A kubelet changes cgroups and kernel settings, so lab starts one only in a
// sandbox: new user, mount, network and PID namespaces in which root is an
// unprivileged user of the host and loopback is the only network. The sandbox's
// first process is the test binary itself, which is why a package that uses lab
// must call [Main] from its TestMain.
//
// [Register] shows what one kubelet would register. [Sandbox] moves a whole test
// into a sandbox, where [StartCluster] gives it a real API server.
//
// The package needs Linux with user namespaces, and the programs that the
// install script in the parent directory provides.
package lab
