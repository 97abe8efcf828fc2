// Package hierarchy says what Cluster API's objects want on a Node. It does no
// I/O, and is shared by the controller and the bootstrap side so that both see
// the same result.
package hierarchy
