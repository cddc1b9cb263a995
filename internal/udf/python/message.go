package python

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"

	"github.com/dyntab/dyntab/internal/sqlerr"
)

// maxPartSize bounds an envelope or a part of a column.
const maxPartSize = 2 << 30

var errProtocol = sqlerr.New(sqlerr.Data, "the Python process sent a message that makes no sense")

// envelope starts a message. On the pipe it is JSON after its size in 8 bytes, and
// the parts of its columns follow it. Both ends are on one machine, so numbers are in its byte order.
type envelope[Header any] struct {
	Header  Header   `json:"header"`
	Columns []column `json:"columns"`
}

// request asks a worker for an operation. Its columns are the arguments, and then those of the operation.
type request struct {
	Operation string `json:"operation"`
	Digest    string `json:"digest"`
	// Definition is sent to each worker once.
	Definition *definition `json:"definition,omitzero"`
	Zone       string      `json:"zone"`
	Rows       int         `json:"rows"`
	Arguments  []argument  `json:"arguments"`
	Output     []wireType  `json:"output"`
	// Resume goes on with the partition that the last request left open.
	Resume bool `json:"resume"`
	Save   bool `json:"save"`
	Finish bool `json:"finish"`
}

type definition struct {
	Kind            string   `json:"kind"`
	Body            string   `json:"body"`
	Handler         string   `json:"handler"`
	Packages        []string `json:"packages"`
	Parameters      int      `json:"parameters"`
	Constants       int      `json:"constants"`
	Variadic        bool     `json:"variadic"`
	ComputesColumns bool     `json:"computesColumns"`
}

type argument struct {
	Name     string `json:"name"`
	Type     string `json:"type"`
	Constant bool   `json:"constant"`
}

// reply is a message from a worker. Each operation uses a few of its fields.
type reply struct {
	// Done marks the last reply to a request. Profile has the calls and nanoseconds of each method.
	Done    bool
	Error   string
	Profile map[string][2]int64
	// Spent asks that the worker not be used again.
	Spent bool

	Retracts, EndsPartitions bool
	Names, Types             []string
	question

	columns []column
}

func writeMessage(w *bufio.Writer, header any, columns []column) error {
	text, err := json.Marshal(envelope[any]{header, append([]column{}, columns...)})
	if err != nil {
		return err
	}
	// The writer keeps its first error for Flush.
	_, _ = w.Write(append(binary.NativeEndian.AppendUint64(nil, uint64(len(text))), text...))
	for _, c := range columns {
		for _, part := range c.parts {
			_, _ = w.Write(part)
		}
	}
	return w.Flush()
}

func readReply(r *bufio.Reader) (*reply, error) {
	size, err := readPart(r, 8)
	if err != nil {
		return nil, err
	}
	text, err := readPart(r, int(binary.NativeEndian.Uint64(size)))
	if err != nil {
		return nil, err
	}
	var message envelope[reply]
	if err := json.Unmarshal(text, &message); err != nil {
		return nil, errors.Join(errProtocol, err)
	}
	for i := range message.Columns {
		c := &message.Columns[i]
		for part, size := range c.Sizes {
			if c.parts[part], err = readPart(r, size); err != nil {
				return nil, err
			}
		}
	}
	message.Header.columns = message.Columns
	return &message.Header, nil
}

// readPart returns bytes that are aligned for any number.
func readPart(r io.Reader, size int) ([]byte, error) {
	if size < 0 || size > maxPartSize {
		return nil, errProtocol
	}
	part := reinterpret[byte](make([]uint64, (size+7)/8))[:size]
	_, err := io.ReadFull(r, part)
	return part, err
}
