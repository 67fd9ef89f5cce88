// Package ahocorasick finds many patterns in a text at once, in time that is
// linear in the text and the matches reported, whatever the patterns are.
//
// It uses the automaton of Aho and Corasick (1975), but of the reversed patterns,
// and runs it from right to left. The state at each byte then names the longest
// pattern that starts there, and picking the leftmost-longest matches is one pass
// with no going back. The usual forward automaton learns where matches end, and
// must read text again after each match that might have been longer.
//
//	patterns  he, hers, she
//	text      u  s    h     e  r  s
//	longest   -  she  hers  -  -  -      filled in from the right
//	Matches      she                     picked from the left
//
// The text is taken a window at a time, so a loop that stops early pays for little
// more than it saw. A step of the automaton waits for the one before, so eight
// stretches of a window are walked side by side. For up to 32 patterns, a filter
// on their first four bytes, in AVX2 or NEON where the CPU has it, picks the few
// places where one may start, and only those are examined.
//
// Each distinct suffix of a pattern is a state. A state takes four bytes for each
// distinct byte in the patterns, as long as that table comes to 32 MiB at most. Past
// that, the states are packed into a double array (Aoe, 1989) at about 16 bytes each,
// and searching is a few times slower.
//
// For one pattern, [strings.Index] is simpler and faster.
//
// A Matcher never changes, so any number of goroutines may share one.
package ahocorasick
