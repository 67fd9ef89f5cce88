package trie

import (
	"cmp"
	"errors"
	"slices"

	coregx "github.com/coregx/ahocorasick"

	"github.com/marrow/marrow/internal/peers/measure"
	"github.com/marrow/marrow/internal/testkit"
	"github.com/marrow/marrow/trie/ahocorasick"
)

func compile(patterns []string) *ahocorasick.Matcher {
	return testkit.Must(ahocorasick.New(patterns, ahocorasick.Options{}))
}

func coregxCompile(patterns []string) *coregx.Automaton {
	return testkit.Must(coregx.NewBuilder().SetMatchKind(coregx.LeftmostLongest).AddStrings(patterns).Build())
}

// search visits each match. The peer's FindAll gives a new slice. A loop over its Find
// needs none, but is about level on six patterns and many times slower on thousands.
func search(load func(int) ([]string, string)) func(int) measure.Round {
	return func(n int) measure.Round {
		patterns, text := load(n)
		m := compile(patterns)
		return measure.Timed(len(text)/1000, func() (covered int) {
			for match := range m.Matches(text) {
				covered += match.End - match.Start
			}
			return covered
		})
	}
}

// collect pays for a new slice as well, which where matches are many costs both
// sides more than the search.
func collect(n int) measure.Round {
	patterns, text := english(n)
	m := compile(patterns)
	return measure.Timed(len(text)/1000, func() int { return len(slices.Collect(m.Matches(text))) })
}

func coregxSearch(load func(int) ([]string, string)) func(int) measure.Round {
	return func(n int) measure.Round {
		patterns, text := load(n)
		m, data := coregxCompile(patterns), []byte(text)
		return measure.Timed(len(text)/1000, func() int { return len(m.FindAll(data, -1)) })
	}
}

func collectOverlapping(n int) measure.Round {
	patterns, text := english(n)
	m := compile(patterns)
	return measure.Timed(len(text)/1000, func() int { return len(slices.Collect(m.Overlapping(text))) })
}

func coregxOverlapping(n int) measure.Round {
	patterns, text := english(n)
	m, data := coregxCompile(patterns), []byte(text)
	return measure.Timed(len(text)/1000, func() int { return len(m.FindAllOverlapping(data)) })
}

// matchersAgree checks that both sides find the same occurrences. Where two overlap,
// Matches keeps the one that starts first and the peer's FindAll the one that ends first,
// so each side's choice is checked against its own rule.
func matchersAgree(load func(int) ([]string, string)) func(int) error {
	return func(n int) error {
		patterns, text := load(n)
		ours, theirs := compile(patterns), coregxCompile(patterns)
		all := slices.Collect(ours.Overlapping(text))
		if len(all) == 0 {
			return errors.New("nothing matches")
		}
		theirAll := convert(theirs.FindAllOverlapping([]byte(text)))
		slices.SortFunc(theirAll, func(a, b ahocorasick.Match) int { return cmp.Or(a.Start-b.Start, b.End-a.End, a.Pattern-b.Pattern) })
		byEnd := slices.Clone(all)
		slices.SortStableFunc(byEnd, func(a, b ahocorasick.Match) int { return a.End - b.End })
		return errors.Join(
			measure.Same(all, theirAll),
			measure.Same(slices.Collect(ours.Matches(text)), disjoint(theirAll)),
			measure.Same(disjoint(byEnd), convert(theirs.FindAll([]byte(text), -1))),
		)
	}
}

func convert(matches []coregx.Match) []ahocorasick.Match {
	converted := make([]ahocorasick.Match, len(matches))
	for i, m := range matches {
		converted[i] = ahocorasick.Match{Pattern: m.PatternID, Start: m.Start, End: m.End}
	}
	return converted
}

// disjoint keeps each match that starts after the end of the last one kept.
func disjoint(matches []ahocorasick.Match) (kept []ahocorasick.Match) {
	for _, m := range matches {
		if len(kept) == 0 || m.Start >= kept[len(kept)-1].End {
			kept = append(kept, m)
		}
	}
	return kept
}

func weighMatcher[T any](build func([]string) T) func(int) measure.Round {
	return func(n int) measure.Round {
		patterns, _ := chinese(n)
		return func() float64 { return testkit.Retained(func() T { return build(patterns) }) / 1e6 }
	}
}
