// Package objects keeps the Kubernetes objects of one resource. Observe reads them, the pure Decide gives a ChangeSet,
// and Apply carries that out. Preview stops short of the writes. Every DELETE passes the gate.
//
// The packages below it each know one thing: who holds an object (hold), how it differs from what is wanted (drift),
// what a dry run says (dryrun), what would go along with it (dependent), when it is ready (ready), and how single fields
// are set and restored (patch, ledger).
package objects
