package rules

// runQueue follows the time that the game thread waited for a CPU. A game may
// send each frame's own, or give every frame the mean of its batch.
type runQueue struct {
	column *column
	ms     float64
	// repeats counts the frames that have had this value, and batch those of the value before.
	repeats, batch int
	// excessMS and ownMS are recent means of what frames took beyond their floors, and beyond their wait.
	excessMS, ownMS float64
	// waitedMS and stalledMS are sums that decay as the counts of stalls do.
	waitedMS, stalledMS float64
}

const (
	// usualBatch stands for the frames that share a mean, until one batch has passed.
	usualBatch = 60
	// The run queue vouches for all recent stalls if it holds this share of their time, and says nothing of them under that.
	leastWaitedShare = 0.75
	someWaitedShare  = 0.35
)

// lostMS shares a batch's wait among its frames: first to stalls like those
// that the machine has been causing, and what is then left over to any other.
func (q *runQueue) lostMS(ts *timers, waitMS, frameMS float64) (ms, guessedMS float64) {
	frames := q.framesSharing(waitMS)
	spareMS, weight := max(waitMS-q.excessMS, 0), 1/float64(min(ts.frames, recentFrames))
	q.excessMS += (frameMS - ts.floorMS - q.excessMS) * weight
	q.ownMS += (max(frameMS-waitMS, 0) - q.ownMS) * weight
	q.waitedMS, q.stalledMS = q.waitedMS+waitMS, q.stalledMS+ts.stalledMS
	if frames == 1 {
		return waitMS, 0
	}
	ms = waitMS
	if ts.stalledMS > 0 {
		// With too few systems to compare, the game's own earlier stalls must serve.
		likeMS, unlikeMS := ts.sortStalls(len(ts.systems) < fewestSystems && q.holds(leastWaitedShare))
		guessedMS = min(unlikeMS, spareMS*(frames-1))
		ms = min(max(likeMS+spareMS+guessedMS, waitMS), waitMS*frames)
	}
	// A frame that waited less than the mean still has the game's usual work in it.
	return min(ms, max(frameMS-min(ts.floorMS, q.ownMS), 0)), guessedMS
}

// holds reports whether the recent waits come to a share of the recent stalls.
func (q *runQueue) holds(share float64) bool { return q.waitedMS > share*q.stalledMS }

// framesSharing returns the number of frames that a wait is the mean of.
func (q *runQueue) framesSharing(waitMS float64) float64 {
	if waitMS != q.ms {
		if q.ms > 0 {
			q.batch = q.repeats
		}
		q.ms, q.repeats = waitMS, 0
	}
	q.repeats++
	if q.batch == 0 && q.repeats > 1 {
		return float64(max(q.repeats, usualBatch))
	}
	return float64(max(q.batch, q.repeats))
}
