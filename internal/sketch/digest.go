package sketch

import (
	"cmp"
	"math"
	"slices"

	"github.com/dyntab/dyntab/internal/expr/decimal"
	"github.com/dyntab/dyntab/internal/variant"
	"github.com/dyntab/dyntab/internal/vector"
)

// compression makes a centroid at the median hold a hundredth of the values, and one toward either end fewer.
const compression = 100

// mostWeight is the greatest count that a float holds exactly.
const mostWeight = 1 << 53

// centroid stands for some neighbouring values.
type centroid struct{ mean, weight float64 }

// digest is a t-digest (Dunning and Ertl, 2019). It is compressed once, from all its
// input in order, so the order of arrival leaves no trace.
type digest []centroid

// Digest returns the sketch of a sorted array of floats.
func Digest(sorted variant.Value) variant.Value {
	d := make(digest, sorted.Len())
	for i, value := range sorted.Elements() {
		d[i] = centroid{value.Double(), 1}
	}
	return d.compressed().object()
}

// CombineDigests returns the sketch of the values behind an array of sketches.
func CombineDigests(sketches variant.Value) (variant.Value, error) {
	d, err := readDigests(sketches)
	return d.compressed().object(), err
}

// EstimatePercentile interpolates between centroids as PERCENTILE_CONT does between values. It finds none in an empty sketch.
func EstimatePercentile(sketch variant.Value, fraction float64) (estimate float64, found bool, err error) {
	d, err := readDigests(variant.Array(sketch))
	if len(d) == 0 {
		return 0, false, err
	}
	rank, middle := fraction*(d.weight()-1), (d[0].weight-1)/2
	for i, c := range d[:len(d)-1] {
		gap := (c.weight + d[i+1].weight) / 2
		if rank < middle+gap {
			return between(c.mean, d[i+1].mean, max(0, rank-middle)/gap), true, nil
		}
		middle += gap
	}
	return d[len(d)-1].mean, true, nil
}

// between returns the point at a share of the way from low to high, which may be infinite.
func between(low, high, share float64) float64 {
	switch {
	case low == high || share == 0:
		return low
	case math.IsInf(high-low, 0):
		return low*(1-share) + high*share
	default:
		return low + (high-low)*share
	}
}

func (d digest) weight() (total float64) {
	for _, c := range d {
		total += c.weight
	}
	return total
}

// compressed pours the centroids into as few as their places allow, splitting one where it does not fit.
func (d digest) compressed() digest {
	var out digest
	var poured, room float64
	total := d.weight()
	for _, c := range d {
		for c.weight > 0 {
			if room == 0 {
				q := poured / total
				out, room = append(out, centroid{mean: c.mean}), max(1, math.Floor(4*total*q*(1-q)/compression))
			}
			last, share := &out[len(out)-1], min(room, c.weight)
			last.weight += share
			last.mean = between(last.mean, c.mean, share/last.weight)
			poured, room, c.weight = poured+share, room-share, c.weight-share
		}
	}
	return out
}

func (d digest) object() variant.Value {
	var state []variant.Value
	for _, c := range d {
		state = append(state, variant.Double(c.mean), variant.Double(c.weight))
	}
	return digestKind.object(state)
}

// readDigests returns the centroids of an array of sketches, in order.
func readDigests(sketches variant.Value) (digest, error) {
	var d digest
	var total float64
	for _, object := range sketches.Elements() {
		state, err := digestKind.state(object)
		if err != nil {
			return nil, err
		}
		for i := 0; i < state.Len(); i += 2 {
			mean, hasMean := float(state.Index(i))
			weight, _ := float(state.Index(i + 1))
			if !hasMean || weight < 1 || weight != math.Floor(weight) || weight >= mostWeight-total {
				return nil, digestKind.invalid()
			}
			d, total = append(d, centroid{mean, weight}), total+weight
		}
	}
	slices.SortFunc(d, func(a, b centroid) int {
		return cmp.Or(vector.CompareFloats(a.mean, b.mean), cmp.Compare(a.weight, b.weight))
	})
	return d, nil
}

func float(value variant.Value) (float64, bool) {
	switch value.Kind() {
	case variant.KindDouble:
		return value.Double(), true
	case variant.KindNumber:
		return decimal.ToFloat(value.Number()), true
	default:
		return 0, false
	}
}
