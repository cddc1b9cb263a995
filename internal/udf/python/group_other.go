//go:build !unix

package python

import (
	"errors"
	"os"
	"os/exec"
)

func startGroup(*exec.Cmd) error {
	return errors.New("Python handlers need Linux, macOS or another Unix")
}

func killGroup(leader *os.Process) { _ = leader.Kill() }
