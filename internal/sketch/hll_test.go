package sketch

import (
	"cmp"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/vector"
)

func integer(n int) vector.Value { return vector.IntValue(vector.IntegerType, int64(n)) }

func fill(t *testing.T, set Set, values ...vector.Value) string {
	for _, value := range values {
		require.NoError(t, set.Add(value, 1))
	}
	result, err := set.Result()
	require.NoError(t, err)
	return result
}

func binaryValue(bytes string) vector.Value { return vector.Value{Type: vector.BinaryType, Str: bytes} }

func TestASetDependsOnItsValuesAlone(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for name, empty := range map[string]func() Set{
		"HLL with no set": func() Set { return NewHLL(4) },
		"HLL":             func() Set { return NewHLL(8) },
		"MinHash":         func() Set { return NewMinHash(16) },
	} {
		for _, size := range []int{0, 1, 7, 8, 9, 24, 25, 26, 30, 3000} {
			values := make([]vector.Value, size)
			for i := range values {
				values[i] = integer(random.Int())
			}
			whole := empty()
			want := fill(t, whole, values...)

			parts, merged := []Set{empty(), empty(), empty()}, empty()
			for _, i := range append(random.Perm(size), random.Perm(size)...) {
				require.NoError(t, parts[random.IntN(len(parts))].Add(values[i], 1))
			}
			for _, part := range parts {
				require.Empty(t, merged.MergeState(part.AppendState(nil)))
			}
			assert.Equal(t, want, fill(t, merged), "%s of %d, merged", name, size)

			needed := empty()
			for _, value := range values {
				if whole.RestsOn(value) {
					require.NoError(t, needed.Add(value, 1))
				}
			}
			assert.Equal(t, want, fill(t, needed), "%s of %d, from the values that it rests on", name, size)
		}
	}
}

func TestADamagedHLLIsAnError(t *testing.T) {
	for _, size := range []int{3, 20, 5000} {
		h := NewHLL(8)
		for i := range size {
			require.NoError(t, h.Add(integer(i), 1))
		}
		whole := fill(t, h)
		for length := range len(whole) {
			_, err := EstimateHLL(whole[:length])
			require.ErrorIs(t, err, sqlerr.Data, "%d of %d bytes", length, len(whole))
		}
		for at := range min(len(whole), 48) {
			damaged, union := []byte(whole), HLLUnion{NewHLL(8)}
			damaged[at] = 0xff
			if err := union.Add(binaryValue(string(damaged)), 1); err != nil {
				require.ErrorIs(t, err, sqlerr.Data)
			}
			_, err := EstimateHLL(fill(t, union))
			require.NoError(t, err)
		}
	}
}

// exchange is one case for the script. We sketch the values from 0 up to Size, and it those from Size/2 up to Size*3/2.
type exchange struct {
	Kind, Width    string
	Size, TheirLgK int
	Ours, Theirs   string
	// These are the script's estimates: of ours, of its own, and of their union by a way that follows no order.
	OfOurs, OfTheirs, OfUnion float64
}

const exchangeScript = `
import json, sys
from datasketches import hll_sketch, hll_union, tgt_hll_type

cases = json.load(sys.stdin)
for case in cases:
    value = {"integer": lambda i: i - 5, "float": lambda i: i / 4, "text": lambda i: f"é{i}"}[case["Kind"]]
    theirs = hll_sketch(case["TheirLgK"], getattr(tgt_hll_type, case["Width"]))
    for i in range(case["Size"] // 2, case["Size"] * 3 // 2):
        theirs.update(value(i))
    ours = hll_sketch.deserialize(bytes.fromhex(case["Ours"]))
    union = hll_union(12)
    for sketch in ours, theirs, ours, theirs:
        union.update(sketch)
    image = theirs.serialize_updatable() if case["Width"] == "HLL_6" else theirs.serialize_compact()
    case.update(Theirs=image.hex(), OfOurs=ours.get_estimate(), OfTheirs=theirs.get_estimate(), OfUnion=union.get_estimate())
json.dump(cases, sys.stdout)
`

func TestHLLMergesWithPythonsBothWays(t *testing.T) {
	python := cmp.Or(os.Getenv("DYNTAB_PYTHON"), "python3")
	if err := exec.CommandContext(t.Context(), python, "-c", "import datasketches").Run(); err != nil {
		t.Skipf("it needs Python with the package datasketches, and %s gave: %v", python, err)
	}
	kinds := map[string]func(int) vector.Value{
		"integer": func(i int) vector.Value { return integer(i - 5) },
		"float":   func(i int) vector.Value { return vector.FloatValue(float64(i) / 4) },
		"text":    func(i int) vector.Value { return vector.VarcharValue(fmt.Sprint("é", i)) },
	}
	var cases []exchange
	for kind, value := range kinds {
		for _, size := range []int{0, 4, 60, 2000, 60_000} {
			ours := NewHLL(DefaultLgK)
			for i := range size {
				require.NoError(t, ours.Add(value(i), 1))
			}
			for width, lgK := range map[string]int{"HLL_4": 12, "HLL_6": 14, "HLL_8": 10} {
				cases = append(cases, exchange{Kind: kind, Width: width, Size: size, TheirLgK: lgK, Ours: hex.EncodeToString([]byte(fill(t, ours)))})
			}
		}
	}
	input, err := json.Marshal(cases)
	require.NoError(t, err)
	script := exec.CommandContext(t.Context(), python, "-c", exchangeScript)
	script.Stdin, script.Stderr = strings.NewReader(string(input)), t.Output()
	output, err := script.Output()
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(output, &cases))

	for _, c := range cases {
		agree := func(what string, want float64, serialized string) {
			got, err := EstimateHLL(serialized)
			require.NoError(t, err)
			assert.InDelta(t, want, got, 1e-9*want, "%s, for %d of %s in %s", what, c.Size, c.Kind, c.Width)
		}
		ours, _ := hex.DecodeString(c.Ours)
		theirs, _ := hex.DecodeString(c.Theirs)
		agree("ours", c.OfOurs, string(ours))
		agree("theirs", c.OfTheirs, string(theirs))
		agree("the union", c.OfUnion, fill(t, HLLUnion{NewHLL(DefaultLgK)}, binaryValue(string(ours)), binaryValue(string(theirs))))
		assert.InDelta(t, c.Size*3/2, c.OfUnion, 0.1*float64(c.Size), "values that both have count once")
	}
}
