//go:build unix

package main

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	// beShell is the variable that makes the test binary act as dtshell.
	beShell = "DTSHELL_TEST_BE_SHELL"

	up, down                   = "\x1b[A", "\x1b[B"
	ctrlA, ctrlC, ctrlD, ctrlR = "\x01", "\x03", "\x04", "\x12"
)

func TestMain(m *testing.M) {
	if os.Getenv(beShell) != "" {
		main()
	}
	os.Exit(m.Run())
}

// terminal is an emulated screen of 60 by 20, with dtshell on the far side of a pseudo-terminal.
type terminal struct {
	t     *testing.T
	shell *exec.Cmd
	keys  io.Writer

	mu       sync.Mutex
	emulator *vt.Emulator
	raw      strings.Builder
}

func openTerminal(t *testing.T, environment ...string) *terminal {
	self, err := os.Executable()
	require.NoError(t, err)
	shell := exec.Command(self)
	shell.Env = append([]string{beShell + "=1", "TERM=xterm", "INPUTRC=" + os.DevNull, "HOME=" + t.TempDir()}, environment...)
	file, err := pty.StartWithSize(shell, &pty.Winsize{Cols: 60, Rows: 20})
	require.NoError(t, err)
	term := &terminal{t: t, shell: shell, keys: file, emulator: vt.NewEmulator(60, 20)}
	go func() { _, _ = io.Copy(term, file) }() // It ends with an error when the shell does.
	t.Cleanup(func() {
		_ = shell.Process.Kill() // It may have quit.
		_ = shell.Wait()
		assert.NoError(t, file.Close())
	})
	term.expect("Enter .help for help.\ndyntab>$")
	return term
}

func (term *terminal) Write(output []byte) (int, error) {
	term.mu.Lock()
	defer term.mu.Unlock()
	term.raw.Write(output)
	return term.emulator.Write(output)
}

// shown returns the text on the screen, and all the bytes that drew it.
func (term *terminal) shown() (screen, raw string) {
	term.mu.Lock()
	defer term.mu.Unlock()
	return strings.TrimSpace(term.emulator.String()), term.raw.String()
}

func (term *terminal) press(keys string) {
	_, err := io.WriteString(term.keys, keys)
	require.NoError(term.t, err)
}

// expect waits for the screen to match a regular expression.
func (term *terminal) expect(pattern string) {
	term.t.Helper()
	want := regexp.MustCompile(pattern)
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(2 * time.Millisecond) {
		if screen, _ := term.shown(); want.MatchString(screen) {
			return
		} else if time.Now().After(deadline) {
			term.t.Fatalf("the screen does not match %q:\n%s", pattern, screen)
		}
	}
}

// enter presses keys and Enter, and waits for an answer that is followed by an empty prompt.
func (term *terminal) enter(keys, answer string) {
	term.t.Helper()
	term.press(keys + "\r")
	term.expect(regexp.QuoteMeta(answer) + `\n(Time: .*\n)?dyntab>$`)
}

func TestTerminalEditsSeveralLines(t *testing.T) {
	term := openTerminal(t)
	term.press("SELECT\r'日本' AS a;x")
	term.expect(`dyntab> SELECT\n +'日本' AS a;x$`)
	term.enter("\x7f"+up+ctrlA+"/**/"+down, "│ varchar │\n├─────────┤\n│ 日本    │\n└─────────┘")
	term.expect(`dyntab> /\*\*/SELECT\n(.*\n)+Time: \d`)
	term.enter("\x1b[200~SELECT\r\t7 AS pasted;\x1b[201~", "│      7 │\n└────────┘")
	term.press(ctrlD)
	assert.NoError(t, term.shell.Wait())
}

func TestTerminalPointsAtAnError(t *testing.T) {
	term := openTerminal(t)
	term.press(strings.Repeat("\r", 25)) // At the foot of the screen, the prompt must not cover the caret.
	term.enter("SELECT '日本', nope;", "\n  SELECT '日本', nope\n                 ^")
	term.press("x")
	term.expect(`\^\ndyntab> x$`)
	term.enter("\x7f.tables", "0 rows")
	term.press(".quit\r")
	assert.NoError(t, term.shell.Wait(), "a mistake in a conversation is no failure of the run")
}

func TestTerminalFitsATable(t *testing.T) {
	term := openTerminal(t)
	term.press(".maxrows 2\r")
	term.enter("SELECT SEQ4() AS n, REPEAT('語', 99) AS a, a AS b, a AS c, 1e30::NUMBER AS big FROM TABLE(GENERATOR(ROWCOUNT => 1000));", `
│      0 │ … │ 1000000000000000000000000000000 │
│      ⋮ │ … │                               ⋮ │
│    999 │ … │ 1000000000000000000000000000000 │
└────────┴───┴─────────────────────────────────┘
2 of 1,000 rows (.maxrows 0 shows all)
2 of 5 columns (.mode line shows all)`)
	term.enter("SELECT 1e30::NUMBER AS big, -big AS less;", "\n BIG = 1000000000000000000000000000000\nLESS = -1000000000000000000000000000000")
	term.enter("SELECT REPEAT('語', 30) AS a;", "│ "+strings.Repeat("語", 28)+" │\n│ 語語"+strings.Repeat(" ", 52)+" │\n└"+strings.Repeat("─", 58)+"┘")
}

func TestTerminalCompletes(t *testing.T) {
	term := openTerminal(t)
	term.enter(`CREATE TABLE orders (quantity INT, quarter INT, "größe" INT);`, "created.")
	term.press("sel\t quan\t, \"grö\t FROM OR\t WHERE qua\t")
	term.expect(`quantity +quarter +qualify$`)
	term.enter("\t > 1;", "0 rows")
	term.expect(`dyntab> select quantity, "größe" FROM ORDERS WHERE quarter >`)
	term.enter(".gr\t", "There are no dynamic tables.")
}

func TestTerminalRemembers(t *testing.T) {
	history := filepath.Join(t.TempDir(), "history")
	term := openTerminal(t, "DTSHELL_HISTORY="+history)
	term.enter("SELECT 1 AS apple;", "│      1 │\n└────────┘")
	term.enter("SELECT 2 AS pear;", "│      2 │\n└────────┘")
	term.enter("CREATE USER ann PASSWORD = 'hush';", "created.")

	term = openTerminal(t, "DTSHELL_HISTORY="+history)
	term.enter(up, "│      2 │\n└────────┘")
	term.press(ctrlR + "app")
	term.expect("dyntab> SELECT 1 AS apple;")
	term.enter("", "│      1 │\n└────────┘")
	kept, err := os.ReadFile(history)
	require.NoError(t, err)
	assert.NotContains(t, string(kept), "hush")
}

func TestTerminalCancelsARefreshAndGoesOn(t *testing.T) {
	term := openTerminal(t)
	term.press("DROP half typed" + ctrlC)
	term.expect(`typed.*\ndyntab>$`)
	term.enter("CREATE TABLE t AS SELECT SEQ4() AS n FROM TABLE(GENERATOR(ROWCOUNT => 500000));", "T successfully created.")
	term.enter("CREATE TABLE u AS SELECT n FROM t;", "U successfully created.")
	term.press("CREATE DYNAMIC TABLE slow TARGET_LAG = DOWNSTREAM AS SELECT COUNT(*) AS c FROM t, u WHERE t.n + u.n = 7;\r")
	term.expect(`\n[█░]{20} +\d+% .*$`)
	term.press(ctrlC)
	term.expect(`;\nerror: the statement was cancelled\ndyntab>$`)
	term.enter(".graph", "There are no dynamic tables.")
}

func TestTerminalWatches(t *testing.T) {
	term := openTerminal(t)
	term.enter("CREATE TABLE t (n INT); CREATE DYNAMIC TABLE d TARGET_LAG = DOWNSTREAM AS SELECT n FROM t;", "D successfully created.")
	term.press(".watch -n 0.05\r")
	term.expect(`^\S+  Every 50ms until Ctrl-C: the latest refreshes\n table = D\n state = SUCCEEDED`)
	term.press(ctrlC)
	term.expect(`dyntab>$`)
}

func TestTerminalColours(t *testing.T) {
	for _, noColour := range []string{"", "1"} {
		term := openTerminal(t, "NO_COLOR="+noColour)
		term.press("SELECT 'a' -- why\r;\r")
		term.expect(`Time: .*\ndyntab>$`)
		term.enter("SELECT nope;", "^")
		if _, raw := term.shown(); noColour == "" {
			assert.Contains(t, raw, "\x1b[32mSELECT\x1b[0m \x1b[33m'a'\x1b[0m")
			assert.Contains(t, raw, "\x1b[31merror:")
		} else {
			assert.NotRegexp(t, `\x1b\[([1-7]|[349][0-8])[;m]`, raw)
		}
	}
}

func TestTerminalThatIsDumb(t *testing.T) {
	term := openTerminal(t, "TERM=dumb")
	term.press("SELECT\r")
	term.expect(`\.\.\.>$`)
	term.enter("1 AS a;", "| 1 |\n+---+")
	_, raw := term.shown()
	assert.NotContains(t, raw, "\x1b")
}
