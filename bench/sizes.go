package main

import "fmt"

// sizes applies rounds of one size to TPC-H at the scale factor, and at a tenth of it.
func (b *bench) sizes() error {
	const ordersAtScaleOne = 1_500_000
	orders, tenth := max(1, int(b.share*b.scale*ordersAtScaleOne)), *b
	tenth.scale /= 10
	small, err := tenth.refreshesAfter(orders)
	if err != nil {
		return err
	}
	large, err := b.refreshesAfter(orders)
	if err != nil {
		return err
	}
	fmt.Printf("\nMedians of %d rounds, each of which inserts %d orders and deletes as many.\n", b.rounds, orders)
	printComparison([]string{"Query", fmt.Sprintf("SF%g, ms", tenth.scale), fmt.Sprintf("SF%g", b.scale), "Ratio"}, small, large)
	return nil
}

func (b *bench) refreshesAfter(orders int) (contests []*contest, err error) {
	err = b.withRig(0, func(r *rig) error {
		if err := b.defineTPCH(r); err != nil {
			return err
		}
		contests = r.onOrders()
		for range b.rounds {
			if err := r.write(orders, new(writeTimes)); err != nil {
				return err
			}
			if err := refreshAll(r.ours, contests); err != nil {
				return err
			}
		}
		return compareAll(r.ours, r.peer, contests)
	})
	return contests, err
}

// printComparison shows how much longer the same tables took to refresh in the second contests than in the first.
func printComparison(titles []string, first, second []*contest) {
	ratios := map[*contest]ratio{}
	printHeader(titles...)
	for i, c := range first {
		before, after := c.refreshes.median(), second[i].refreshes.median()
		ratios[c] = ratioOf(after, before)
		printRow(c.name, before, after, ratios[c])
	}
	printRow("TPC-H, geometric mean", "", "", meanOverTPCH(first, func(c *contest) ratio { return ratios[c] }))
}
