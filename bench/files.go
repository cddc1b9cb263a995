package main

import (
	"bufio"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
	"time"
)

const (
	// manyFiles, at scale factor 1, all lie in one directory, which is the worst case for memory.
	manyFiles      = 850_000
	filesBudgetMiB = 256
)

func (b *bench) files() error {
	folder, count := filepath.Join(b.dir, "tiles"), max(2, int(manyFiles*b.scale))
	name := func(i int) string { return filepath.Join(folder, fmt.Sprintf("tile-%07d.laz", i)) }
	log.Printf("making %d files", count)
	if err := makeFiles(folder, count, name); err != nil {
		return err
	}
	printHeader("Step", "ms", "Processor, ms", "Peak memory, MiB")
	all := fmt.Sprintf("%d,%[1]d", count)
	err := b.filesStep("Make a directory table", 4, all,
		"CREATE STAGE tiles URL = 'file://"+folder+"' DIRECTORY = (ENABLE = TRUE); SELECT COUNT(md5), SUM(size) FROM DIRECTORY(@tiles)")
	if err != nil {
		return err
	}
	err = b.filesStep("LIST, and RESULT_SCAN into a table", count+5, all,
		`LIST @tiles; CREATE TABLE listed AS SELECT * FROM TABLE(RESULT_SCAN(-1)); SELECT COUNT("md5"), SUM("size") FROM listed`)
	if err != nil {
		return err
	}
	if err := os.Rename(name(0), name(count)); err != nil {
		return err
	}
	return b.filesStep("Refresh after one rename", 2, "1,1", "ALTER STAGE tiles REFRESH")
}

// filesStep runs a script in a process of its own, and checks how many lines it prints, the last of them, and its memory.
func (b *bench) filesStep(title string, wantLines int, wantLast, script string) error {
	process := exec.Command(b.shell, "--db", filepath.Join(b.dir, "db"), "--memory", fmt.Sprintf("%dMiB", filesBudgetMiB), "--format", "csv", "-c", script)
	// Empty settings leave the collector to dtshell, as it is for a user.
	process.Env, process.Stderr = append(os.Environ(), "GOGC=", "GOMEMLIMIT="), os.Stderr
	output, err := process.StdoutPipe()
	start := time.Now()
	if err := errors.Join(err, process.Start()); err != nil {
		return err
	}
	lines, last := 0, ""
	for scanner := bufio.NewScanner(output); scanner.Scan(); lines++ {
		last = scanner.Text()
	}
	if err := process.Wait(); err != nil {
		return err
	}
	state := process.ProcessState
	peak := state.SysUsage().(*syscall.Rusage).Maxrss >> 10
	if runtime.GOOS == "darwin" { // It counts bytes, where the others count KiB.
		peak >>= 10
	}
	printRow(title, time.Since(start), state.UserTime()+state.SystemTime(), peak)
	switch {
	case lines != wantLines || last != wantLast:
		return fmt.Errorf("%s: got %d lines that end with %q, want %d and %q", title, lines, last, wantLines, wantLast)
	case peak > filesBudgetMiB:
		return fmt.Errorf("%s: the process used %d MiB, over its budget of %d", title, peak, filesBudgetMiB)
	default:
		return nil
	}
}

// makeFiles makes files of one byte. Most are hard links, which spare the disk.
func makeFiles(folder string, count int, name func(int) string) error {
	const linksPerFile = 1000
	err := os.Mkdir(folder, 0o755)
	for i := 0; i < count && err == nil; i++ {
		if i%linksPerFile == 0 {
			err = os.WriteFile(name(i), []byte{'x'}, 0o644)
		} else {
			err = os.Link(name(i-i%linksPerFile), name(i))
		}
	}
	return err
}
