//go:build (!amd64 && !arm64) || purego

package bitmap

import "github.com/marrow/marrow/internal/isa"

func count(_ isa.Set, data []byte) uint64              { return countGo(data) }
func andCount(_ isa.Set, a, b []byte) uint64           { return andCountGo(a, b) }
func combine(_ isa.Set, op operation, dst, src []byte) { combineGo(op, dst, src) }
func skipBlocks(isa.Set, []byte, byte) int             { return 0 }
func list(_ isa.Set, found *offsets, data []byte) int  { return listGo(found, data) }
