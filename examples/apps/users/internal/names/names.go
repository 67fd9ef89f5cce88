// Package names says which usernames may be registered, and when two usernames,
// emails or phone numbers are the same.
//
// [Fold] and [Skeleton] are stored in the database, so a change to either needs a
// migration. [NewUsername] judges only new names, and may grow stricter freely.
package names

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/secure/bidirule"
	"golang.org/x/text/secure/precis"
	"golang.org/x/text/unicode/bidi"
	"golang.org/x/text/unicode/norm"

	"github.com/marrow/marrow/examples/apps/users/internal/fault"
)

// Fold makes texts equal that differ only in case, or in how Unicode spells them.
// Users are found, and log in, by the fold of their username or email.
func Fold(s string) string {
	return norm.NFKC.String(cases.Fold().String(norm.NFKC.String(s)))
}

var phonePunctuation = strings.NewReplacer("+", "", " ", "", "-", "", ".", "", "(", "", ")", "")

// PhoneDigits returns a phone number without its punctuation.
func PhoneDigits(phone string) string { return phonePunctuation.Replace(phone) }

var usernameSyntax = regexp.MustCompile(`^[\pL\pN_][\pL\pM\pN_.-]{0,31}$`)

// leftToRight is precis.UsernameCasePreserved without the Bidi Rule. The RFC has
// that only for right-to-left text, but the package would refuse "2é" by it.
var leftToRight = precis.NewIdentifier(precis.FoldWidth, precis.Norm(norm.NFC))

// NewUsername returns a name as it is to be stored, or says why nobody may take
// it. It must meet the PRECIS profile for usernames (RFC 8265), and be written
// in one script.
func NewUsername(name string) (string, error) {
	if !usernameSyntax.MatchString(name) {
		return "", fault.Invalid.Errorf("username must be 1 to 32 letters, digits or underscores, with . or - after the first")
	}
	profile := leftToRight
	if bidirule.DirectionString(name) == bidi.RightToLeft {
		profile = precis.UsernameCasePreserved
	}
	enforced, err := profile.String(name)
	if err != nil || strings.ContainsFunc(enforced, invisible) {
		return "", fault.Invalid.Errorf("username must not have invisible or decorative characters, or mix directions of writing")
	}
	if scripts := scriptsOf(enforced); !writtenTogether(scripts) {
		return "", fault.Invalid.Errorf("username must not mix scripts, and this has %s", strings.Join(scripts, " and "))
	}
	return enforced, nil
}

func invisible(r rune) bool {
	return unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point, unicode.Cf)
}

// scriptsOf lists the scripts of a name. ASCII digits, punctuation and most
// combining marks belong to none.
func scriptsOf(name string) []string {
	var scripts []string
	for script, table := range unicode.Scripts {
		inScript := func(r rune) bool { return unicode.Is(table, r) }
		if script != "Common" && script != "Inherited" && strings.ContainsFunc(name, inScript) {
			scripts = append(scripts, script)
		}
	}
	slices.Sort(scripts)
	return scripts
}

// writingSystems are those that use several scripts within one word.
var writingSystems = [][]string{{"Han", "Hiragana", "Katakana"}, {"Han", "Hangul"}, {"Han", "Bopomofo"}}

func writtenTogether(scripts []string) bool {
	for _, system := range writingSystems {
		foreign := func(script string) bool { return !slices.Contains(system, script) }
		if !slices.ContainsFunc(scripts, foreign) {
			return true
		}
	}
	return len(scripts) == 1
}

// lookAlikes has, for an ASCII letter, the small Cyrillic, Greek and Latin letters
// that look like it or whose capitals do.
var lookAlikes = map[rune]string{
	'a': "\u0430\u03b1\u0251", 'b': "\u0432\u03b2", 'c': "\u0441", 'd': "\u0501", 'e': "\u0435\u03b5",
	'g': "\u0261", 'h': "\u043d\u04bb\u03b7", 'i': "\u0456\u03b9\u0269", 'j': "\u0458\u03f3",
	'k': "\u043a\u03ba", 'l': "\u04cf\u01c0", 'm': "\u043c\u03bc", 'n': "\u03bd", 'o': "\u043e\u03bf\u1d0f",
	'p': "\u0440\u03c1", 'q': "\u051b", 's': "\u0455", 't': "\u0442\u03c4", 'w': "\u051d",
	'x': "\u0445\u03c7", 'y': "\u0443\u04af\u03c5", 'z': "\u03b6",
}

// hiddenDots drops a combining dot that lands where i and j have their own.
var hiddenDots = strings.NewReplacer("i\u0307", "i", "\u0131\u0307", "i", "j\u0307", "j", "\u0237\u0307", "j")

// Skeleton makes usernames equal that a reader would take for each other: those
// that differ by invisible characters, and a Latin name and its double in
// Cyrillic or Greek letters. No new name may have the skeleton of another.
func Skeleton(username string) string {
	letters := strings.Map(skeletonRune, norm.NFD.String(Fold(username)))
	return norm.NFC.String(hiddenDots.Replace(letters))
}

func skeletonRune(r rune) rune {
	if r <= unicode.MaxASCII {
		return r
	}
	if invisible(r) {
		return -1
	}
	for letter, doubles := range lookAlikes {
		if strings.ContainsRune(doubles, r) {
			return letter
		}
	}
	return r
}
