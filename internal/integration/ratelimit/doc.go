// Package ratelimit checks that concurrent histories of marrow's keyed limiter are
// linearizable, with porcupine.
package ratelimit
