//go:build unix

package python

import (
	"os"
	"os/exec"
	"syscall"
)

// startGroup starts a process in a session of its own. That keeps the terminal's
// signals from it, and lets killGroup reach whatever it starts.
func startGroup(command *exec.Cmd) error {
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return command.Start()
}

func killGroup(leader *os.Process) {
	_ = syscall.Kill(-leader.Pid, syscall.SIGKILL) // It fails only if all are gone.
}
