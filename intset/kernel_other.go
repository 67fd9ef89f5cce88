//go:build !amd64 || purego

package intset

import "github.com/marrow/marrow/internal/isa"

func markCommon[A, B member](_ isa.Set, found *marks, a []A, b []B) { markCommonGo(found, a, b) }
