// Package quicklist is Redis's list: a sequence of strings with constant-time
// ends, in a fraction of the memory of a []string.
//
// A list is one ziplist while it has at most 512 elements of at most 64 bytes.
// Past either limit it becomes a doubly linked ring of nodes, until it is empty
// again. A node is a ziplist of about 4 KiB at most, or a single long element,
// kept as the string it came as and so of any length:
//
//	     head                                        head.prev
//	.-> | "a" "b" 7 | <-> | a long element | <-> | "c" 1024 "d" | <-.
//	'---------------------------------------------------------------'
//
// The form shows only in [List.Packed] and in the memory used. Every string
// that a list returns stays valid whatever is written later.
//
// Pushes and pops touch one node. Reaching a position walks the nodes from the
// nearer end, or from the last edit by position if that is nearer still, a few
// hundred short elements a step, and then one ziplist. Where random access matters
// more than memory, use a slice. To filter a list, use [List.DeleteFunc].
//
// [List.MarshalBinary] gives a payload for Redis's RESTORE, and
// [List.UnmarshalBinary] takes one from DUMP. In JSON, a list is that payload in
// base64.
//
// Any number of goroutines may read a List at once. A write needs the caller's
// lock.
package quicklist
