package main

import (
	"fmt"
	"log"
	"time"
)

const (
	auctionWriteInterval = 100 * time.Millisecond
	// An auction is opened for every so many bids, and a bid is for one of the latest few.
	bidsPerAuction, openAuctions = 15, 1000
)

// auctionPipeline is in the manner of Nexmark: a filter, a join, a count in windows of ten seconds, and a top-n for each key.
var auctionPipeline = []query{
	{name: "valid_bids", text: "SELECT id, auction, price, second FROM bids WHERE price >= 100"},
	{name: "category_bids", text: "SELECT b.id, b.auction, b.price, b.second, a.category FROM valid_bids b JOIN auctions a ON a.id = b.auction"},
	{name: "bid_counts", text: "SELECT second - second % 10 AS period, category, auction, COUNT(*) AS bids, MAX(price) AS best FROM category_bids GROUP BY ALL"},
	{name: "hot_auctions", text: `SELECT * FROM bid_counts QUALIFY ROW_NUMBER() OVER (PARTITION BY period, category ORDER BY best DESC, auction) <= 3`},
}

// auction raises the rate of bids until the pipeline misses a lag of one second.
func (b *bench) auction() error {
	printHeader("Rows a second", "Achieved", "Within a lag of 1 second")
	for _, rate := range []int{50_000, 100_000, 150_000, 200_000, 300_000, 400_000, 600_000} {
		log.Printf("%d rows a second", rate)
		if sustained, err := b.bidAt(rate); err != nil || !sustained {
			return err
		}
	}
	return nil
}

func (b *bench) bidAt(rate int) (sustained bool, err error) {
	ours, err := b.startDyntab()
	if err != nil {
		return false, err
	}
	defer ours.close()
	statements := []string{
		"CREATE TABLE auctions (id BIGINT PRIMARY KEY, category BIGINT)",
		"CREATE TABLE bids (id BIGINT PRIMARY KEY, auction BIGINT, price BIGINT, second BIGINT)",
	}
	for _, stage := range auctionPipeline {
		statements = append(statements, fmt.Sprintf("CREATE DYNAMIC TABLE %s TARGET_LAG = '1 second' AS %s", stage.name, stage.text))
	}
	if _, err := ours.exec(statements...); err != nil {
		return false, err
	}
	span := time.Duration(b.rounds) * time.Second
	auctions := int(float64(rate)*auctionWriteInterval.Seconds()) / (bidsPerAuction + 1)
	writes, start := 0, time.Now()
	for ; time.Since(start) < span; writes++ {
		time.Sleep(time.Until(start.Add(time.Duration(writes) * auctionWriteInterval)))
		if _, err := ours.exec(transaction(auctionEvents(writes*auctions, auctions, rate, ourSeries))...); err != nil {
			return false, err
		}
	}
	achieved := float64(writes*auctions*(bidsPerAuction+1)) / time.Since(start).Seconds()
	var within float64
	if err := ours.scan("SELECT MIN(time_within_target_lag_ratio) FROM TABLE(INFORMATION_SCHEMA.DYNAMIC_TABLES())", &within); err != nil {
		return false, err
	}
	printRow(rate, int(achieved), fmt.Sprintf("%.2f%%", 100*within))
	return within >= 0.99 && achieved >= 0.98*float64(rate), b.checkAuction(ours, append(statements[:2:2], auctionEvents(0, writes*auctions, rate, peerSeries)...))
}

// These spell the table of the numbers n from a first one on, so many of them.
const (
	ourSeries  = "(SELECT %d + SEQ8() AS n FROM TABLE(GENERATOR(ROWCOUNT => %d)))"
	peerSeries = "(SELECT %d + range AS n FROM range(%d))"
)

// auctionEvents returns the statements that open some auctions and place their share of the bids.
func auctionEvents(first, count, rate int, series string) []string {
	return []string{
		"INSERT INTO auctions SELECT n, n * 7 % 20 FROM " + fmt.Sprintf(series, first, count),
		fmt.Sprintf("INSERT INTO bids SELECT n, FLOOR(n / %d) - n * 7919 %% %d, n * 104729 %% 10007, FLOOR(n / %d) FROM ", bidsPerAuction, openAuctions, rate) +
			fmt.Sprintf(series, first*bidsPerAuction, count*bidsPerAuction),
	}
}

// checkAuction requires that the last stage is what the peer computes after some statements.
func (b *bench) checkAuction(ours *dyntab, statements []string) error {
	peer, err := b.startDuckDB()
	if err != nil {
		return err
	}
	defer peer.close()
	for _, stage := range auctionPipeline {
		statements = append(statements, fmt.Sprintf("CREATE VIEW %s AS %s", stage.name, stage.text))
	}
	if _, err := peer.exec(statements...); err != nil {
		return err
	}
	last := auctionPipeline[len(auctionPipeline)-1].name
	if _, err := ours.refresh(last); err != nil {
		return err
	}
	return requireSame(ours, peer, "SELECT * FROM "+last)
}
