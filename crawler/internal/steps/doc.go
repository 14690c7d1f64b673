// Package steps holds the built-in steps, one to a file. Package builtin says in which order they run.
package steps
