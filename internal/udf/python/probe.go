package python

import (
	"context"
	"fmt"
	"os/exec"
	"strings"
)

const probe = `import importlib.util, sys
if sys.version_info < (3, 10): sys.exit("it is older than 3.10")
missing = [name for name in sys.argv[1:] if not importlib.util.find_spec(name)]
if missing: sys.exit("it lacks " + ", ".join(missing))`

// Probe says why the default interpreter cannot run a test that imports the modules, or returns nil.
// It starts no worker, so that a fault in one fails tests and does not skip them.
func Probe(ctx context.Context, modules ...string) error {
	interpreter := Interpreter("")
	said, err := exec.CommandContext(ctx, interpreter, append([]string{"-c", probe}, modules...)...).CombinedOutput()
	if err == nil {
		return nil
	}
	reason := strings.TrimSpace(string(said))
	if reason == "" {
		reason = err.Error()
	}
	return fmt.Errorf("cannot use %s: %s; set %s to another interpreter", interpreter, reason, InterpreterVariable)
}
