// Package nocopy makes go vet report the copying of a type.
package nocopy

// A Marker takes no space when it is a struct's first field. vet's copylocks
// check takes it for a lock, and so reports each copy of the struct.
type Marker struct{}

// Lock does nothing.
func (*Marker) Lock() {}

// Unlock does nothing.
func (*Marker) Unlock() {}
