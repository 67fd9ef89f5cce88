//go:build !amd64 || purego

package topk

import "github.com/marrow/marrow/internal/isa"

func (s *Sketch) count(_ isa.Set, key []byte, n uint32) (fingerprint, highest uint32) {
	return s.countGo(key, n)
}
