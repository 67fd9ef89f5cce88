// Package redislimit tests marrow's redislimit against live servers, through
// go-redis and valkey-go.
package redislimit
