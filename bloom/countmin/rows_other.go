//go:build !amd64 || purego

package countmin

import "github.com/marrow/marrow/internal/isa"

func add(_ isa.Set, s *sketchState, key string, n uint32) uint32 { return addGo(s, key, n) }

func estimate(_ isa.Set, s *sketchState, key string) uint32 { return estimateGo(s, key) }

func prefetchKey(_ isa.Set, s *sketchState, key string) { prefetchGo(s, key) }
