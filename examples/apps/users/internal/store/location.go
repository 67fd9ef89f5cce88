package store

import (
	"errors"
	"regexp"
	"strings"
)

// A Location says where a database is. One of its fields is set.
type Location struct {
	File     string // for SQLite
	Postgres string // a URL, or settings such as "host=db user=app"
}

var (
	postgresURL      = regexp.MustCompile(`^postgres(ql)?://`)
	postgresSettings = regexp.MustCompile(`^\s*(host|port|dbname|user|password|passfile|service|ssl[a-z]+|connect_timeout|application_name)\s*=[^;]*$`)
	// Any scheme but a drive's letter, a user before a host, or a setting.
	otherConnection = regexp.MustCompile(`^\s*[\w.+-]{2,}:|^[^/\\]*[=@]`)
)

// ParseLocation reads the -db flag. It refuses what looks like the address of a
// database that it does not know, rather than make a file of that name. Its
// errors never quote the text, which may hold a password.
func ParseLocation(db string) (Location, error) {
	switch {
	case postgresURL.MatchString(db), postgresSettings.MatchString(db):
		return Location{Postgres: db}, nil
	case strings.HasPrefix(db, ":memory:"), strings.HasPrefix(db, "file::memory:"):
		return Location{}, errors.New("-db cannot be in memory, where each connection would have a database of its own; name a file")
	case otherConnection.MatchString(db):
		return Location{}, errors.New("-db looks like a connection string, but not like PostgreSQL's " +
			"(postgres://... or host=... user=...); if it is the name of a SQLite file, put ./ before it")
	}
	return Location{File: db}, nil
}
