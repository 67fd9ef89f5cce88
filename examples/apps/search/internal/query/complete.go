package query

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/marrow/marrow/examples/apps/search/internal/index"
	"github.com/marrow/marrow/examples/apps/search/internal/words"
	"github.com/marrow/marrow/trie"
)

const (
	// maxOffered bounds the words that completion and correction choose from.
	maxOffered = 200_000
	// maxTried bounds the words that are tried as the end of one phrase.
	maxTried = 64
	// maxContext is how many words before the last must stand with it on a page.
	maxContext = 3
)

// commonestWords maps up to maxOffered words to the number of their pages.
func commonestWords(x *index.Index) *trie.Tree[int] {
	var counts []int
	for _, pages := range x.Words() {
		counts = append(counts, pages)
	}
	tree := new(trie.Tree[int])
	if len(counts) == 0 {
		return tree
	}
	slices.Sort(counts)
	counts = counts[max(0, len(counts)-maxOffered):]
	lowest := counts[0]
	ties, _ := slices.BinarySearch(counts, lowest+1) // how many words with that count fit
	for word, pages := range x.Words() {
		if first, size := utf8.DecodeRuneInString(word); size == len(word) && words.IsCJK(first) {
			continue // it would complete only itself
		}
		if pages > lowest {
			tree.Set(word, pages)
		} else if pages == lowest && ties > 0 {
			tree.Set(word, pages)
			ties--
		}
	}
	return tree
}

// Complete returns up to n ways to finish the last word of a query, the
// commonest first. Inside quotes it offers only phrases that some page has, and
// closes the quotes.
func (e *Engine) Complete(query string, n int) ([]string, error) {
	if len(query) > MaxBytes {
		return nil, nil
	}
	splitter, err := e.splitterFor(query)
	if err != nil {
		return nil, err
	}
	query = straighten.Replace(norm.NFC.String(query))
	if strings.Count(query, `"`)%2 == 0 { // the caret may be before the closing quote
		query = strings.TrimSuffix(query, `"`)
	}
	inQuotes := strings.Count(query, `"`)%2 == 1

	for _, start := range wordStarts(query) {
		head := query[:start]
		candidates := e.commonest(strings.ToLower(norm.NFKC.String(query[start:])))
		context := splitter.Phrase(contextOf(query, start, inQuotes))
		var found []string
		for _, word := range candidates {
			ok, err := e.follows(context, splitter.Phrase(word))
			if err != nil {
				return nil, err
			}
			if ok && inQuotes {
				found = append(found, head+word+`"`)
			} else if ok {
				found = append(found, head+word)
			}
			if len(found) == n {
				break
			}
		}
		if len(found) > 0 {
			return found, nil
		}
	}
	return nil, nil
}

// wordStarts returns the offsets at which the last word of a query may start,
// the earliest first. Chinese has no spaces, so there it is any character.
func wordStarts(query string) (starts []int) {
	run := len(strings.TrimRightFunc(query, func(r rune) bool { return !words.IsSeparator(r) }))
	run = len(query) - len(strings.TrimLeft(query[run:], "_"))
	afterCJK := false
	for i, r := range query[run:] {
		if (i == 0 || afterCJK || words.IsCJK(r)) && len(query)-(run+i) <= words.MaxLength {
			starts = append(starts, run+i)
		}
		afterCJK = words.IsCJK(r)
	}
	return starts
}

// contextOf returns the text that must come right before the word at start: the
// rest of a quoted phrase, or of a name such as pg_hba.conf or write-ahead.
func contextOf(query string, start int, inQuotes bool) string {
	head := query[:start]
	if inQuotes {
		return head[strings.LastIndexByte(head, '"')+1:]
	}
	if first, _ := utf8.DecodeRuneInString(query[start:]); words.IsCJK(first) {
		return ""
	}
	isInName := func(r rune) bool { return !unicode.IsSpace(r) && r != '"' && !words.IsCJK(r) }
	return head[len(strings.TrimRightFunc(head, isInName)):]
}

// follows reports whether some page has the end of context, and then word.
func (e *Engine) follows(context, word []words.Term) (bool, error) {
	if len(context) == 0 {
		return true, nil
	}
	last := context[len(context)-1]
	phrase := slices.Clone(context[max(0, len(context)-maxContext):])
	for _, term := range word {
		term.Position += last.Position + last.Width
		phrase = append(phrase, term)
	}
	postings, err := e.Index.AppendPhrase(nil, phrase)
	return len(postings) > 0, err
}

// commonest returns up to maxTried words that start with prefix.
func (e *Engine) commonest(prefix string) (best []string) {
	var counts []int // falling
	for word, pages := range e.offered().WithPrefix(prefix) {
		i := len(counts)
		for i > 0 && counts[i-1] < pages {
			i--
		}
		if i < maxTried {
			keep := min(len(best)+1, maxTried)
			best = slices.Insert(best, i, word)[:keep]
			counts = slices.Insert(counts, i, pages)[:keep]
		}
	}
	return best
}
