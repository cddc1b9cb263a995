package sketch

import (
	"encoding/binary"
	"errors"
	"slices"

	"github.com/apache/datasketches-go/hll"

	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/vector"
)

// The library reads, converts and estimates sketches. It takes no coupon or register from outside, and
// cannot merge sketches of different sizes, so those cross in the simplest of its serialized forms.

// mode is which of its three forms a serialized sketch has.
type mode byte

const (
	listMode mode = iota
	setMode
	registerMode
)

// headerLength is where the coupons or registers of each mode begin.
var headerLength = [...]int{listMode: 8, setMode: 12, registerMode: 40}

// Places in the header, and what they hold.
const (
	lgKAt, lgArrayAt, flagsAt, listCountAt, modeAt, setCountAt, exceptionsAt = 3, 4, 5, 6, 7, 8, 36

	serialVersion, hllFamily                           = 1, 7
	emptyFlag, compactFlag, unorderedFlag, recountFlag = 4, 8, 16, 32
	modeMask, byteRegisters                            = 3, 2 << 2
	lgListLength, leastLgSetLength                     = 3, 5
)

func (h *HLL) header(m mode, lgArray, flags byte) []byte {
	header := make([]byte, headerLength[m])
	copy(header, []byte{byte(len(header) / 4), serialVersion, hllFamily, byte(h.lgK), lgArray, flags, 0, byte(m)})
	return header
}

// Result implements Summary. It is the compact form, with 4 bits to a register.
func (h *HLL) Result() (string, error) {
	switch h.settle(); {
	case h.registers != nil:
		return h.packedRegisters()
	case h.set != nil:
		lgArray := byte(leastLgSetLength)
		for 4*len(h.set) > 3<<lgArray {
			lgArray++
		}
		image := h.header(setMode, lgArray, compactFlag)
		binary.LittleEndian.PutUint32(image[setCountAt:], uint32(len(h.set)))
		return string(appendCoupons(image, h.set)), nil
	case h.list == nil:
		return string(h.header(listMode, lgListLength, compactFlag|emptyFlag)), nil
	}
	image := h.header(listMode, lgListLength, compactFlag)
	image[listCountAt] = byte(len(h.list))
	for _, l := range h.list {
		image = binary.LittleEndian.AppendUint32(image, uint32(l.coupon))
	}
	return string(image), nil
}

func (h *HLL) packedRegisters() (string, error) {
	image := append(h.header(registerMode, 0, unorderedFlag|recountFlag), h.registers...)
	image[modeAt] |= byteRegisters
	sketch, err := hll.NewHllSketchFromSlice(image, true)
	if err == nil {
		sketch, err = sketch.CopyAs(hll.TgtHllTypeHll4)
	}
	if err == nil {
		image, err = sketch.ToCompactSlice()
	}
	return string(image), err
}

// readHLL passes a serialized sketch to use. The library trusts the sizes in a header, and panics if the rest falls short of them.
func readHLL(serialized string, use func(hll.HllSketch) error) (err error) {
	defer func() {
		if recover() != nil {
			err = errors.New("it is cut short or damaged")
		}
		if err != nil {
			err = sqlerr.New(sqlerr.Data, "the binary value that begins '%.16X' is not a valid HLL sketch: %w", serialized, err)
		}
	}()
	image := slices.Clip([]byte(serialized))
	lgK, hasRegisters := image[lgKAt], mode(image[modeAt]&modeMask) == registerMode
	if lgK < LeastLgK || lgK > MostLgK || image[lgArrayAt] > lgK || mode(image[modeAt]&modeMask) > registerMode ||
		hasRegisters && binary.LittleEndian.Uint32(image[exceptionsAt:]) > 1<<lgK {
		return errors.New("its header is not that of Apache DataSketches")
	}
	sketch, err := hll.NewHllSketchFromSlice(image, true)
	if err != nil {
		return err
	}
	return use(sketch)
}

// EstimateHLL returns the number of distinct values that a serialized sketch stands for.
func EstimateHLL(serialized string) (estimate float64, err error) {
	err = readHLL(serialized, func(sketch hll.HllSketch) (err error) {
		estimate, err = sketch.GetEstimate()
		return err
	})
	return estimate, err
}

// HLLUnion is an HLL whose values are serialized sketches, of any size and register width.
type HLLUnion struct{ *HLL }

// Add implements Summary.
func (u HLLUnion) Add(value vector.Value, _ int64) error {
	return readHLL(value.Str, func(sketch hll.HllSketch) error {
		sketch, err := sketch.CopyAs(hll.TgtHllTypeHll8)
		if err != nil {
			return err
		}
		image, err := sketch.ToCompactSlice()
		if err != nil {
			return err
		}
		m := mode(image[modeAt] & modeMask)
		body := image[headerLength[m]:]
		if m == registerMode {
			u.addRegisters(body)
			return nil
		}
		for i := 0; i < len(body); i += 4 {
			if c := coupon(binary.LittleEndian.Uint32(body[i:])); u.isList() {
				u.addListed(c, string(binary.BigEndian.AppendUint32(slices.Clip(image), uint32(i))))
			} else {
				u.add(c)
			}
		}
		return nil
	})
}

// RestsOn implements Set.
func (HLLUnion) RestsOn(vector.Value) bool { return true }
