package structures

import (
	"bytes"
	"testing"

	"pgregory.net/rapid"

	"github.com/marrow/marrow/hll"
	"github.com/marrow/marrow/internal/testkit"
)

func TestHyperLogLog(t *testing.T) {
	drive(t, func(t *rapid.T, s server) twin {
		sketch, other := new(hll.Sketch), new(hll.Sketch)
		s.expect(t, 1, "PFADD", key) // creating a key counts as a change
		s.expect(t, 1, "PFADD", "other")
		add := func(t *rapid.T, name string, to *hll.Sketch, sizes ...int) {
			keys := numbered("key:", rapid.IntRange(0, 1<<20).Draw(t, "from"), rapid.SampledFrom(sizes).Draw(t, "n"))
			s.expect(t, to.AddStringBatch(keys), "PFADD", name, keys)
		}
		// A server's sketch turns dense at about 1,700 keys.
		add(t, key, sketch, 0, 5, 300, 1600)
		add(t, "other", other, 0, 5, 300, 2000)

		same := func(t *rapid.T) {
			s.expect(t, sketch.Estimate(), "PFCOUNT", key)
			// The server's sparse bytes depend on the order of the keys; ours do not.
			var theirs hll.Sketch
			must(t, theirs.UnmarshalBinary([]byte(s.one(t, "GET", key))))
			if !bytes.Equal(testkit.Must(theirs.MarshalBinary()), testkit.Must(sketch.MarshalBinary())) {
				t.Fatal("the registers differ")
			}
		}
		return s.asString(sketch, same, actions{
			"PFADD": func(t *rapid.T) {
				v := text.Draw(t, "v")
				s.expect(t, sketch.Add([]byte(v)), "PFADD", key, v)
			},
			"PFADD many":  func(t *rapid.T) { add(t, key, sketch, 2, 10, 60) },
			"PFCOUNT":     func(t *rapid.T) { s.expect(t, sketch.Estimate(), "PFCOUNT", key) },
			"PFCOUNT two": func(t *rapid.T) { s.expect(t, hll.EstimateUnion(sketch, other), "PFCOUNT", key, "other") },
			"PFMERGE": func(t *rapid.T) {
				must(t, sketch.Merge(other))
				if rapid.Bool().Draw(t, "our bytes") {
					s.expect(t, "OK", "SET", "other", testkit.Must(other.MarshalBinary()))
				}
				s.expect(t, "OK", "PFMERGE", key, "other")
			},
		})
	})
}
