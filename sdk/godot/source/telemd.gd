# Reports the game's frames to a telemd daemon. Make it an autoload, and set
# telemd/server in the project settings. Call it from the main thread only.
extends Node

const _MAX_EVENTS = 8192
const _MAX_ATTRS = 64
const _MAX_SCOPES = 1024
const _MAX_DEPTH = 128
const _MAX_STAT_BYTES = 256 * 1024
const _MAX_FRAME_MS = 24 * 3600 * 1000

## Where the player is. While it is empty, the current scene is the zone.
var zone: String = ""
## "play", "loading", "warmup" or "menu". Only play is judged.
var phase: String = "play"

var _config = _Config.new()
var _sender = null
var _watcher = null

# The frame being played.
var _number = 0
var _start_ms = 0.0
var _start_usec = 0
var _events = []
var _scopes = []
var _overflowed = false

# Slot 0 takes the values of the stats that were refused.
var _slots = {}
var _slots_by_key = {}
var _stat_names = [null]
var _stat_bytes = 0
var _cpu_slots = []
var _values = [NAN]
var _initial_values = [NAN]

var _open_scopes = []
var _depth = 0
var _dropped_scopes = 0


## Gives a stat its value for this frame. It is absent from frames that do not set it.
func stat(stat_name: String, value: float):
	var slot = _slots.get(stat_name)
	if slot == null:
		slot = _register(stat_name)
	_values[slot] = value


## Adds to a counter, which starts each frame at 0.
func count(stat_name: String, amount: float = 1.0):
	var slot = _slots.get(stat_name)
	if slot == null:
		slot = _register(stat_name)
	if is_nan(_values[slot]):
		_initial_values[slot] = 0.0
		_values[slot] = 0.0
	_values[slot] += amount


## Records something that happened in this frame.
func event(kind: String, event_name: String, entity: int = 0, attrs: Dictionary = {}):
	if kind == "zone":
		zone = event_name
	elif kind == "phase":
		phase = event_name
	elif _events.size() == _MAX_EVENTS:
		_overflowed = true
	else:
		var texts = {}
		for key in attrs:
			if texts.size() < _MAX_ATTRS:
				texts[str(key)] = str(attrs[key])
		_events.append([kind, event_name, entity, texts])


## Opens a scope. The name says what the code does, and the subject to what.
func begin(scope_name: String, subject: String = ""):
	_depth += 1
	if _depth <= _MAX_DEPTH:
		_open_scopes.append([scope_name, subject, $CLOCK.get_ticks_usec(), 0])
	else:
		_dropped_scopes += 1


## Ends the innermost scope. The end of the frame ends those that are still open.
func end():
	if _depth == 0:
		return
	_depth -= 1
	if _depth < _MAX_DEPTH:
		var scope = _open_scopes.pop_back()
		scope[3] = $CLOCK.get_ticks_usec() - scope[2]
		# A crowded frame keeps room for the long ones, which explain its hitch.
		var held = _scopes.size()
		if held < _MAX_SCOPES or (scope[3] >= 250 and held < 2 * _MAX_SCOPES):
			_scopes.append(scope)
		else:
			_dropped_scopes += 1


## Sets fields of the run, as in describe({"scenario": "tour", "settings": {"shadows": "low"}}).
func describe(fields: Dictionary):
	_config.describe(fields)


## The id that the run goes by, for the game's own log.
func run_id() -> String:
	return _config.run["id"]


## Counts the frames that will never arrive.
func dropped_frames() -> int:
	return 0 if _sender == null else _sender.dropped()


## Counts the scopes that found no room: in their frame, or, of the frames that matter, in the budget.
func dropped_scopes() -> int:
	return 0 if _sender == null else _dropped_scopes + _sender.dropped_scopes()


func _enter_tree():
	if _config.can_report():
		_sender = _Sender.new(_config)
		_watcher = _Watcher.new()
		add_child(_watcher)


func _exit_tree():
	if _sender != null:
		_sender.close([_number, _start_ms, _config.encoded_run])
		_sender = null


# A phone may end a game in the background without a word, so the run ends here until more frames come.
func _suspend():
	_sender.hand_over([_number, _start_ms, _config.encoded_run], 0)


# The scene and the phase are what the engine shows, and apply where the game has not said.
func _end_frame(ms, now_usec, scene = "", engine_phase = "", after_loading = false):
	while _depth > 0:
		end()
	ms = min(ms, _MAX_FRAME_MS)
	var in_phase = phase if phase else "play"
	if engine_phase and (engine_phase == "hidden" or in_phase == "play"):
		in_phase = engine_phase
	if _overflowed:
		_overflowed = false
		_sender.not_handed_over += 1
	else:
		_sender.hand_over([
			_number, _start_ms, _config.encoded_run, _start_usec, ms, zone if zone else scene, in_phase,
			_stat_names, _values, _events, _scopes, after_loading,
		], 64 + len(_values) + 16 * (len(_events) + len(_scopes)))
	_number += 1
	_start_ms += ms
	_start_usec = now_usec
	_values = _initial_values.duplicate()
	_events = []
	_scopes = []


# The sum of this frame's cpu/ stats so far.
func _cpu_ms():
	var sum = 0.0
	for slot in _cpu_slots:
		if _values[slot] > 0:
			sum += _values[slot]
	return sum


func _register(stat_name):
	var encoded = _Message.utf8(stat_name, _Message.NAME_BYTES)
	var key = encoded.get_string_from_utf8().to_lower()
	if not _slots_by_key.has(key):
		_stat_bytes += encoded.size() + 32
		if key == "" or key == "frame_ms" or _stat_bytes > _MAX_STAT_BYTES:
			_config.warn("a stat is not recorded: it has no name, is named frame_ms, or is one too many")
			return 0
		if key.begins_with("cpu/"):
			_cpu_slots.append(_values.size())
		_slots_by_key[key] = _values.size()
		var field = _Message.new()
		field.block(1, encoded)
		# A new list, since the sender's thread may be reading the old one.
		_stat_names = _stat_names + [field.bytes()]
		_values.append(NAN)
		_initial_values.append(NAN)
	_slots[stat_name] = _slots_by_key[key]
	return _slots_by_key[key]


#class _Frame frame.gd


#class _Message message.gd


#class _Config config.gd


#class _Watcher watcher.gd


#class _ScopePicker scope_picker.gd


#class _Batcher batcher.gd


#class _Sender sender.gd
