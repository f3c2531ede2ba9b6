// Package scratch makes temporary files that leave nothing behind.
package scratch
