// Package acl decides whether a caller may use an HTTP or RPC path.
//
// # Patterns
//
// A pattern is a path, with a method before it if it is for one method only.
//
//	/health               this path: not /health/ or /health/db
//	/admin/*              /admin/ and all below it: not /admin or /admin.js
//	/users/{id}/posts     {id} is any one segment that is not empty
//	POST /pkg.Service/*   POST only; a GET rule also covers HEAD
//
// Methods are in capitals. The query is ignored, and percent-escapes are decoded, so
// %2A is a plain star. A rule that allows is exact, and case matters to it.
//
// # Which rule decides
//
// A request that no rule matches is denied. Otherwise the most specific rule
// decides, whatever the order of the rules:
//
//  1. At the first segment where two paths differ, plain text beats {name}, and
//     {name} beats the star.
//  2. On the same path, the request's own method beats GET standing in for HEAD,
//     and that beats no method.
//  3. If they are still level, deny beats allow.
//
// The path comes before the method, so denying "DELETE /*" does not override
// allowing "/files/*"; deny "DELETE /files/*" for that.
//
// # What a deny rule covers
//
// Servers give one resource many spellings, and a deny rule covers them all. Denying
// "/a/cost" also denies
//
//	/a/COST                   another case, of the method too (Express, IIS)
//	/a/cost/                  a final slash, more or less: "/a/*" denies /a too
//	/a/cost;x  /a/;x/cost     parameters (Tomcat, Jetty)
//	/a/cost#x  /a/cost%00x    an early end (nginx, programs in C)
//	/a\cost    /a%5Ccost      a backslash for a slash (Node, IIS)
//	/a/cost.   /a/cost%20     final dots, white space, or ::$DATA (Windows)
//	/a/%2563ost               escapes of escapes (a proxy that decodes)
//	/a/ｃost                  full-width letters and overlong UTF-8
//
// A rule that names such a spelling, and is at least as specific, still allows it:
// "/a/COST" does, and "/a/*" does not.
//
// A name that differs in more than that is another resource. If your server answers
// /a/cost.json or /a/cost/x from the same handler, or equates the composed and
// decomposed forms of "é", deny those as well.
//
// # Paths that are always denied
//
// No rule matches a path with a doubled slash, an escaped slash, a broken escape, or a
// segment that is "." or ".." in any of the spellings above, such as "..;" or "..%5C".
// Nor does one whose wildcards hide so many delimiters that it has over 64 readings.
//
// An unescaped "#", ";" or backslash must not carry a request out of what is allowed.
// Allowing only "/docs/{id}/preview" admits /docs/7;v=2/preview, but not
// /docs/7#/preview, which is /docs/7 to many servers. Escaped, they are text to it.
//
// # Cost
//
// The rules form a trie of segments.
//
//	root -- users -- {} -- posts
//	   \--- admin -- *
//
// A check takes one step a segment, however many rules there are, and goes back
// to try {name} only where plain text led nowhere. The deny rules form a second
// trie, in one canonical spelling, which an allowed request goes through as well.
// A check of an ordinary path, of up to 256 bytes and with no escapes, allocates nothing.
//
// Rules never change, so any number of goroutines may share them. To change
// access while serving, make new Rules and swap them in with an
// [sync/atomic.Pointer].
package acl
