//go:build (!amd64 && !arm64) || purego

package prefetch

import "unsafe"

// Works tells whether the hints do anything in this build.
const Works = false

func bytes(unsafe.Pointer, uintptr) {}

func elements(unsafe.Pointer, uintptr, []uint64) {}
