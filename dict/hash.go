package dict

import (
	"github.com/marrow/marrow/internal/murmur"
	"github.com/marrow/marrow/internal/view"
)

// Murmur2 returns the MurmurHash64A of key with the seed 0xadc83b19. It is the
// same in every process and on every machine: pass it to [NewFunc] where runs
// must repeat.
func Murmur2(key string) uint64 { return murmur.Sum64(view.Bytes(key), murmur.HLLSeed) }
