//go:build (amd64 || arm64) && !purego

package prefetch

import "unsafe"

// Works tells whether the hints do anything in this build.
const Works = true

//go:noescape
func bytes(p unsafe.Pointer, n uintptr)

//go:noescape
func elements(p unsafe.Pointer, size uintptr, indexes []uint64)
