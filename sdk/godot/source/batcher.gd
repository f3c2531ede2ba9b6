# Cuts frames into batches. With the limits on a run, its stats and one frame, these keep a batch within the wire's.
const CUT_MS = 1000
const CUT_BYTES = 128 * 1024
const FRAME_EVENT_BYTES = 384 * 1024

# Each is [bytes, frames]. The sender takes them from here.
var batches = []
var dropped = 0
var picker = _ScopePicker.new()

# The newest frame waits for the next, which may show that it was part of a load.
var _held = null
var _zone = ""
var _phase = "play"
# The open batch.
var _frames = []
var _payload = _Message.new()

func add(frame):
	if frame.after_loading and _held != null and _held.phase != "hidden":
		_held.phase = "loading"
	_release()
	if frame.last:
		_cut()
		var message = _header(frame)
		message.whole(7, 1)
		batches.append([message.bytes(), 0])
	else:
		_held = frame

func flush():
	_release()
	_cut()

func _release():
	var frame = _held
	_held = null
	if frame == null:
		return
	if _frames.size() > 0 and (frame.number != _frames.back().number + 1 or _is_full(frame)):
		_cut()
	var events = _encode_events(frame)
	# Rules would misread part of a frame's events.
	if events.size() > FRAME_EVENT_BYTES:
		dropped += 1
		return
	_zone = frame.zone
	_phase = frame.phase
	_frames.append(frame)
	if events.size() > 0:
		_payload.append(events)
	picker.pick(frame, _payload)
	frame.events = []
	frame.scopes = []
	if frame.start_ms + frame.ms - _frames[0].start_ms >= CUT_MS:
		_cut()

func _is_full(frame):
	return _payload.size() + 4 * _frames.size() * frame.values.size() > CUT_BYTES

func _encode_events(frame):
	if frame.phase != _phase:
		frame.events.push_front(["phase", frame.phase, 0, {}])
	if frame.zone != _zone:
		frame.events.push_front(["zone", frame.zone, 0, {}])
	if frame.events.size() == 0:
		return []
	var message = _Message.new()
	for event in frame.events:
		var row = _Message.new()
		row.whole(1, frame.number)
		row.text(2, event[0] if event[0] != "" else "marker")
		row.text(3, event[1])
		row.whole(4, event[2])
		row.map(5, event[3])
		message.block(10, row.bytes())
		if message.size() > FRAME_EVENT_BYTES:
			break
	return message.bytes()

func _header(first, run = null):
	var message = _Message.new()
	message.block(2, first.run if run == null else run)
	message.whole(3, first.number)
	message.float64(4, first.start_ms)
	message.text(5, first.zone)
	message.text(6, first.phase)
	return message

func _cut():
	if _frames.size() == 0:
		return
	var stat_names = _frames.back().stat_names
	var times = []
	var absent = []
	var rows = []
	for frame in _frames:
		times.append(frame.ms)
		absent.append(NAN)
		while frame.values.size() < stat_names.size():
			frame.values.append(NAN)
		rows.append(frame.values)
	var message = _header(_frames[0], _frames.back().run)
	message.block(8, _Message.floats(times))
	var never_set = _Message.floats(absent)
	var head = _Message.new()
	head.begin_block(2, never_set.size())
	var values_head = head.bytes()
	var column = absent.duplicate()
	var length = rows.size()
	for slot in range(1, stat_names.size()):
		for i in length:
			column[i] = rows[i][slot]
		var values = _Message.floats(column)
		if values != never_set:
			message.block(9, stat_names[slot] + values_head + values)
	message.append(_payload.bytes())
	batches.append([message.bytes(), _frames.size()])
	_frames = []
	_payload = _Message.new()
