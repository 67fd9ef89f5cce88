// Package httplimit is net/http middleware that limits how often each client
// may call a handler, using a limiter in this process or one shared through Redis.
//
// A request over the limit gets status 429 and does not reach the handler.
// Whenever a limiter has decided, the response says how the client stands, with
// times in whole seconds, rounded up:
//
//	RateLimit-Limit: 100
//	RateLimit-Remaining: 0
//	RateLimit-Reset: 60     until Remaining is back at Limit; on a 429, the same as Retry-After
//	Retry-After: 60         on a 429 only
//
// These are the names of draft-ietf-httpapi-ratelimit-headers-06.
//
// There may be other limiters behind this one: nested middleware, or a backend
// behind a reverse proxy. The final response has each header once, and describes
// the limiter that denied the request, or else the one with least left.
//
// To that end the handler is given a ResponseWriter that wraps the server's. It can
// flush, hijack and push, and works with [http.ResponseController].
package httplimit
