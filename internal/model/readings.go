package model

// SourceReadings marks a batch in the queue that holds no frames, but a sampler's readings for a
// run: a value of each stat for each second of the run's clock that TimeMS lists.
const SourceReadings = "telemd/readings"
