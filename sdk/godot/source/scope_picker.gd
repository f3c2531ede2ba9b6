# Keeps the scopes of slow frames, and of a normal one now and then, within a budget.
const BYTES_PER_MS = 32 * 1024 / 1000.0
const BURST_BYTES = 120 * 32 * 1024
const FRAME_BYTES = 128 * 1024
const RECENT_FRAMES = 31
# The reserve of a frame that does not matter.
const UNWANTED = 1.0

# The scopes of frames that matter, which found no room.
var dropped = 0

var _credit = BURST_BYTES
var _worst_ms = 0.0
var _phase = ""
var _phase_start_ms = 0.0
var _next_sample_ms = 0.0
var _recent = []
var _usual_ms = 0.0

# Takes every frame in order, and adds its scopes to the message if they matter.
func pick(frame, message):
	_credit = min(BURST_BYTES, _credit + frame.ms * BYTES_PER_MS)
	if _credit > BURST_BYTES * 0.75:
		_worst_ms = 0.0
	if frame.phase != _phase:
		_phase = frame.phase
		_phase_start_ms = frame.start_ms
		_next_sample_ms = frame.start_ms
		_recent.clear()
		_usual_ms = 0.0
	var reserve = _reserve(frame) if frame.scopes.size() > 0 else UNWANTED
	if _credit > BURST_BYTES * reserve:
		var encoded = _encode(frame)
		_credit -= encoded.size()
		message.append(encoded)
	elif reserve != UNWANTED:
		dropped += frame.scopes.size()
	_recent.append(frame.ms)
	if _recent.size() > RECENT_FRAMES:
		_recent.pop_front()

# The share of the budget that this frame must leave for those that matter more.
func _reserve(frame):
	var ms = frame.ms
	# Every frame has the scope Draw, and a plain one is not worth a sort.
	if frame.number % 8 != 0 and ms < 50 and ms < 1.25 * _usual_ms and frame.start_ms < _next_sample_ms:
		return UNWANTED
	var playing = _phase == "play"
	var sorted = _recent.duplicate()
	sorted.sort()
	var usual = sorted[(sorted.size() - 1) >> 1] if sorted.size() > 0 else 0.0
	_usual_ms = usual
	var slow = usual > 0 and ms > 1.5 * usual and ms > usual + 2
	var previous = _recent.back() if usual > 0 else 0.0
	var hitch = ms >= 500 or (ms >= 50 and ms > 1.5 * min(usual, previous)) or (slow and ms > 3 * usual)
	if hitch and playing:
		var worst = ms > 1.25 * _worst_ms
		_worst_ms = max(_worst_ms, ms)
		return 0.0 if worst else 0.25
	if hitch or slow:
		return 0.5
	if playing and sorted.size() >= 4 and frame.start_ms >= _next_sample_ms and ms <= 1.15 * usual:
		# Samples come quickly at first, so that an early hitch has some.
		_next_sample_ms = frame.start_ms + clamp((frame.start_ms - _phase_start_ms) / 2, 250, 5000)
		return 0.125
	return UNWANTED

# Leaves the shortest scopes out until the rest fit.
func _encode(frame, least_usec = 0):
	var message = _Message.new()
	var left_out = frame.scopes.size()
	# Backwards, since of two with the same times the first holds the second.
	for i in range(frame.scopes.size() - 1, -1, -1):
		var scope = frame.scopes[i]
		if scope[3] >= least_usec:
			left_out -= 1
			var row = _Message.new()
			row.whole(1, frame.number)
			row.text(3, scope[0] if scope[0] != "" else "(unnamed)")
			row.text(4, scope[1])
			row.float32(5, (scope[2] - frame.start_usec) / 1000.0)
			row.float32(6, scope[3] / 1000.0)
			message.block(12, row.bytes())
		if message.size() > FRAME_BYTES:
			return _encode(frame, 4 * least_usec + 10)
	dropped += left_out
	return message.bytes()
