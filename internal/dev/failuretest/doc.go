// Package failuretest holds the tests of the promise that an acknowledged
// batch is stored exactly once. They run real processes under load, kill them
// or take their servers and disk away, and then count every frame.
package failuretest
