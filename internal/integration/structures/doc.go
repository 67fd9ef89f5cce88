// Package structures tests marrow against running Redis and Valkey servers. It has
// only tests.
//
// Each structure gets the same random commands as a key on the server, and
// every answer must agree. Now and then the value moves to the server or comes
// back from it, and the commands go on.
package structures
