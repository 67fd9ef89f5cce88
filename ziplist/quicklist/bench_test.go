package quicklist

import (
	"fmt"
	"testing"

	"github.com/marrow/marrow/internal/testkit"
)

func BenchmarkList(b *testing.B) {
	for _, n := range []int{100, testkit.Size(1_000_000, 10_000)} {
		keys, r := testkit.Keys(1, n), testkit.Rand(2)
		l := of(keys...)
		payload := stored(l)
		run := func(op string, work func()) {
			b.Run(fmt.Sprintf("op=%s/n=%d", op, n), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					work()
				}
			})
		}
		run("build", func() { of(keys...) })
		run("push-back+pop-back", func() { l.PushBack(keys[0]); l.PopBack() })
		run("push-back+pop-front", func() { l.PushBack(keys[0]); l.PopFront() })
		run("push-front+pop-back", func() { l.PushFront(keys[0]); l.PopBack() })
		run("at", func() { l.At(r.IntN(n)) })
		run("walk", func() { l.All()(func(int, string) bool { return true }) })
		run("clone+delete-func", func() { l.Clone().DeleteFunc(func(key string) bool { return key < "8" }) })
		run("clone+delete-in-loop", func() {
			c := l.Clone()
			for i, key := range c.Backward() {
				if key < "8" {
					c.DeleteSlice(i, i+1)
				}
			}
		})
		run("store", func() { stored(l) })
		run("load", func() { _ = new(List).UnmarshalBinary(payload) })
	}
}
