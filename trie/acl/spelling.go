package acl

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// This file is about one segment: the spellings of it that servers treat alike.

// appendCanonical appends the form that all spellings of a decoded segment share. It
// has no slash, and may be empty.
func appendCanonical(dst []byte, segment string) []byte {
	start := len(dst)
	for i := range len(segment) {
		b := segment[i]
		if special[b] || b == '.' && i == len(segment)-1 {
			return appendFolded(dst[:start], name(reveal(segment)))
		}
		if 'A' <= b && b <= 'Z' {
			b += 'a' - 'A'
		}
		dst = append(dst, b)
	}
	return dst
}

// appendFolded appends s without its case. Going through upper case, as Java and
// Windows do, also makes "ſ" an "s" and "ı" an "i".
func appendFolded(dst []byte, s string) []byte {
	for s != "" {
		r, size := utf8.DecodeRuneInString(s)
		switch r {
		case utf8.RuneError:
			dst = append(dst, s[:size]...)
		case '/':
			dst = append(dst, '\\')
		default:
			dst = utf8.AppendRune(dst, unicode.ToLower(unicode.ToUpper(r)))
		}
		s = s[size:]
	}
	return dst
}

// name returns a segment without the parts that some server ignores. Windows drops
// the dots and spaces that end a file's name, and several routers trim white space.
func name(segment string) string {
	segment = strings.TrimLeftFunc(cutSuffixes(segment), isBlank)
	return strings.TrimRightFunc(segment, func(r rune) bool { return r == '.' || isBlank(r) })
}

// cutSuffixes removes a segment's parameters, as in "a;v=2", which Java's servers do,
// and the name of an NTFS stream, as in "a::$DATA", which opens the file itself.
func cutSuffixes(segment string) string {
	segment, _, _ = strings.Cut(segment, ";")
	if strings.Contains(segment, ":$") {
		segment, _, _ = strings.Cut(segment, ":")
	}
	return segment
}

func isBlank(r rune) bool { return r <= ' ' || r == '\uFEFF' || unicode.IsSpace(r) }

// terminators are the characters at which some server takes the path to end.
const terminators = "#?\x00"

// hasDotSegment reports whether some server finds "." or ".." in a decoded segment.
// Three dots or more are an ordinary name.
func hasDotSegment(segment string) bool {
	segment = reveal(segment)
	for segment != "" {
		piece := segment
		segment = ""
		if i := strings.IndexAny(piece, `/\`); i >= 0 {
			piece, segment = piece[:i], piece[i+1:]
		}
		piece = strings.TrimLeftFunc(piece, isBlank)
		if !strings.HasPrefix(piece, ".") || strings.HasPrefix(piece, "...") {
			continue
		}
		if i := strings.IndexAny(piece, terminators); i >= 0 {
			piece = piece[:i]
		}
		if name(piece) == "" {
			return true
		}
	}
	return false
}

// changesShape reports whether some server reads a decoded segment as several, as
// none, or as the last of its path.
func changesShape(segment string) bool {
	revealed := reveal(segment)
	return segment != "" && (strings.ContainsAny(revealed, `/\`+terminators) || name(revealed) == "")
}

// reveal returns the characters that a decoded segment could turn into on its way
// through a chain of servers.
func reveal(segment string) string {
	for i := range len(segment) {
		if b := segment[i]; b == '%' || b < ' ' || b >= utf8.RuneSelf {
			// An escape may hide a look-alike, and a look-alike the percent sign.
			return replaceLookalikes(unescapeFully(replaceLookalikes(unescapeFully(segment))))
		}
	}
	return segment
}

// cutEscape decodes the escape that starts s: %XX, or IIS's %uXXXX. It appends the
// result to dst and returns the escape's size, which is 0 if there is none.
func cutEscape(dst []byte, s string) (_ []byte, size int) {
	if len(s) < 3 || s[0] != '%' {
		return dst, 0
	}
	if high, low := hexValue(s[1]), hexValue(s[2]); high >= 0 && low >= 0 {
		return append(dst, byte(high<<4|low)), 3
	}
	if len(s) >= 6 && (s[1] == 'u' || s[1] == 'U') {
		if r, err := strconv.ParseUint(s[2:6], 16, 16); err == nil {
			return utf8.AppendRune(dst, rune(r)), 6
		}
	}
	return dst, 0
}

// hexValue returns the value of a hexadecimal digit, or -1.
func hexValue(b byte) int {
	switch {
	case '0' <= b && b <= '9':
		return int(b - '0')
	case 'a' <= b && b <= 'f':
		return int(b-'a') + 10
	case 'A' <= b && b <= 'F':
		return int(b-'A') + 10
	}
	return -1
}

// unescape decodes each escape in s once, and leaves the broken ones as they are.
func unescape(s string) string {
	if !strings.Contains(s, "%") {
		return s
	}
	out := make([]byte, 0, len(s))
	for s != "" {
		var size int
		out, size = cutEscape(out, s)
		if size == 0 {
			out = append(out, s[0])
			size = 1
		}
		s = s[size:]
	}
	return string(out)
}

// unescapeFully decodes s until no escape is left. It takes one pass however deeply
// they nest, because a new escape can only appear at the end of the output.
func unescapeFully(s string) string {
	if !strings.Contains(s, "%") {
		return s
	}
	out := make([]byte, 0, len(s))
	for i := range len(s) {
		out = append(out, s[i])
		for {
			start := len(out) - len("%XX")
			if start >= 0 && out[start] != '%' {
				start = len(out) - len("%uXXXX")
			}
			if start < 0 || out[start] != '%' {
				break
			}
			decoded, size := cutEscape(out[:start], string(out[start:]))
			if size == 0 {
				break
			}
			out = decoded
		}
	}
	return string(out)
}

// replaceLookalikes replaces what some server converts to ASCII, or drops.
func replaceLookalikes(s string) string {
	var out []byte
	copied := 0
	for i := 0; i < len(s); {
		ascii, size, ok := lookalike(s[i:])
		if ok {
			out = append(out, s[copied:i]...)
			out = append(out, ascii...)
			copied = i + size
		}
		i += size
	}
	if copied == 0 {
		return s
	}
	return string(append(out, s[copied:]...))
}

// lookalike returns the size of the character that starts s, and what it stands for
// if that is something else.
func lookalike(s string) (ascii string, size int, ok bool) {
	r, size := utf8.DecodeRuneInString(s)
	if r == utf8.RuneError && size == 1 {
		return malformedLookalike(s)
	}
	// Unicode's compatibility forms, and Windows' conversion to a code page.
	if '！' <= r && r <= '～' {
		return string(r - '！' + '!'), size, true
	}
	switch r {
	case '\t', '\n', '\r': // the URL Standard's parser removes them anywhere
		return "", size, true
	case '\u2024', '\uFE52':
		return ".", size, true
	case '\u2025', '\uFE30':
		return "..", size, true
	case '\u2044', '\u2215':
		return "/", size, true
	case '\u2216', '\uFE68':
		return `\`, size, true
	case '\u037E', '\uFE54':
		return ";", size, true
	}
	return "", size, false
}

// malformedLookalike is lookalike for bytes that are not UTF-8. Lax decoders accept
// ASCII in a longer form than it needs, such as C0 AE for a dot, or read Latin-1.
func malformedLookalike(s string) (ascii string, size int, ok bool) {
	if s[0] == 0x85 || s[0] == 0xA0 {
		return " ", 1, true
	}
	// Each prefix is an overlong form up to the byte that holds bit 6 of the character.
	for _, prefix := range [...]string{"\xC0", "\xE0\x80", "\xF0\x80\x80"} {
		n := len(prefix)
		if len(s) > n && s[:n-1] == prefix[:n-1] && s[n-1]&^1 == prefix[n-1] && !utf8.RuneStart(s[n]) {
			return string(rune(s[n-1]&1<<6 | s[n]&0x3F)), n + 1, true
		}
	}
	return "", 1, false
}
