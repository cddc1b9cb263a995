// Package warehouse bounds how much runs at once.
//
// A warehouse is a named pool of workers. A job, a refresh or a task holds one
// while it runs, and queues for it in the order of arrival.
//
// Work that waits for other work holds no worker. So whatever holds one is making
// progress, and no pool deadlocks, however small.
//
// What a worker runs is the business of packages statement and refresh.
package warehouse
