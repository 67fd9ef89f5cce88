//go:build (!amd64 && !arm64) || purego

package hll

import "github.com/marrow/marrow/internal/isa"

func maximum(_ isa.Set, dst, src []byte) { maximumGo(dst, src) }

func weigh(_ isa.Set, registers []byte) (weight, zeros uint64, low bool) { return weighGo(registers) }
