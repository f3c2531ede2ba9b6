# Code generated for Godot 3 from sdk/godot/source by `make generate`. DO NOT EDIT.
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
		_open_scopes.append([scope_name, subject, OS.get_ticks_usec(), 0])
	else:
		_dropped_scopes += 1


## Ends the innermost scope. The end of the frame ends those that are still open.
func end():
	if _depth == 0:
		return
	_depth -= 1
	if _depth < _MAX_DEPTH:
		var scope = _open_scopes.pop_back()
		scope[3] = OS.get_ticks_usec() - scope[2]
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


class _Frame:
	# A frame that has ended. The main thread hands over a bare list, as an object would cost it more.
	var number
	var start_ms
	var start_usec
	var run
	# Without the rest it is no frame, but the end of the run.
	var last = true
	var ms = 0.0
	var zone = ""
	var phase = ""
	var stat_names
	var values
	# Each is [kind, name, entity, attrs].
	var events
	# Each is [name, subject, start in µs, length in µs], in the order that they ended.
	var scopes
	# The frame before this one turned out to be part of a load.
	var after_loading = false

	func _init(list):
		number = list[0]
		start_ms = list[1]
		run = list[2]
		if list.size() > 3:
			last = false
			start_usec = list[3]
			ms = list[4]
			zone = list[5]
			phase = list[6]
			stat_names = list[7]
			values = list[8]
			events = list[9]
			scopes = list[10]
			after_loading = list[11]


class _Message:
	# Writes protobuf. Godot 3's JSON has bare nan, raw control characters and only six decimals.
	const NAME_BYTES = 512
	const TEXT_BYTES = 4096

	var _out = StreamPeerBuffer.new()

	func size():
		return _out.get_size()

	func bytes():
		return _out.data_array

	func append(encoded):
		_out.put_data(encoded)

	func whole(field, value):
		_varint(field << 3)
		_varint(value & 0x7fffffffffffffff)

	func float32(field, value):
		_varint(field << 3 | 5)
		_out.put_float(value)

	func float64(field, value):
		_varint(field << 3 | 1)
		_out.put_double(value)

	func begin_block(field, length):
		_varint(field << 3 | 2)
		_varint(length)

	func block(field, encoded):
		begin_block(field, encoded.size())
		_out.put_data(encoded)

	func text(field, value, limit = NAME_BYTES):
		if value != "":
			block(field, utf8(value, limit))

	func map(field, entries):
		for key in entries:
			var entry = get_script().new()
			entry.text(1, str(key))
			entry.text(2, str(entries[key]), TEXT_BYTES)
			block(field, entry.bytes())

	func _varint(value):
		while value > 127:
			_out.put_u8(value & 127 | 128)
			value >>= 7
		_out.put_u8(value)

	static func floats(values):
		return var2bytes(PoolRealArray(values)).subarray(8, -1)

	# Cuts text to the limit, between two characters.
	static func utf8(value, limit):
		var encoded = value.left(limit).to_utf8()
		if encoded.size() > limit:
			var cut = limit
			while (encoded[cut] & 0xc0) == 0x80:
				cut -= 1
			encoded.resize(cut)
		# Godot 3 writes half of a surrogate pair as it stands, which is not UTF-8.
		if encoded.size() != value.length():
			for i in encoded.size() - 2:
				if encoded[i] == 0xed and encoded[i + 1] >= 0xa0:
					for j in 3:
						encoded[i + j] = ord("?")
		return encoded


class _Config:
	# Where to report, and as which run: from the project settings, the environment and the engine.
	const TEXT_FIELDS = {
		"id": 1, "game": 2, "build": 3, "branch": 5, "commit": 6, "build_config": 7, "kind": 8, "device": 9,
		"machine": 10, "scenario": 12, "config": 13, "match": 16, "role": 17,
	}
	const NUMBER_FIELDS = ["target_fps", "build_time"]
	const VARIABLES = {
		"id": "TELEMD_RUN_ID", "game": "TELEMD_GAME", "build": "TELEMD_BUILD", "config": "TELEMD_CONFIG", "kind": "TELEMD_KIND",
	}
	const PLATFORMS = {"X11": "Linux", "Server": "Linux", "OSX": "macOS"}
	const ROUTE = "/api/v1/batches"
	const MAX_RUN_BYTES = 32 * 1024
	const YEAR_2200 = 7258118400

	var server = str(_setting("telemd/server", "")).strip_edges()
	var token = str(_setting("telemd/token", "")).strip_edges()
	var buffer_bytes = int(_setting("telemd/buffer_bytes", 32 * 1024 * 1024))
	var host = ""
	var port = 0
	var secure = false
	var path = ""
	var run = {}
	var encoded_run = null

	var _experiment = {}
	var _started_ms = 0
	var _hardware = null
	var _warned = {}

	func _init():
		_started_ms = OS.get_system_time_msecs() - OS.get_ticks_msec()
		var platform = PLATFORMS.get(OS.get_name(), OS.get_name())
		_hardware = _encode_hardware(platform)
		run = _default_run(platform)
		for field in TEXT_FIELDS.keys() + NUMBER_FIELDS:
			var value = _setting("telemd/run/" + field, "")
			if value:
				run[field] = value
		_read_variables()
		describe({})

	func describe(fields):
		var next = run.duplicate(true)
		for field in fields:
			if (field == "labels" or field == "settings") and typeof(fields[field]) == TYPE_DICTIONARY:
				for key in fields[field]:
					next[field][key] = fields[field][key]
			elif (TEXT_FIELDS.has(field) or NUMBER_FIELDS.has(field)) and field != "id" and field != "game":
				next[field] = fields[field]
			else:
				warn("describe cannot set " + str(field))
		for field in _experiment:
			next[field] = _experiment[field]
		var encoded = _encode(next)
		if encoded.size() > MAX_RUN_BYTES:
			warn("describe was ignored, as the run's labels and settings would pass 32 KiB")
		else:
			run = next
			encoded_run = encoded

	func can_report():
		if server == "":
			return false
		if OS.has_feature("HTML5") or OS.has_feature("web"):
			warn("a web export does not report; add telemd's npm package to its page")
		elif not _parse_server():
			warn("the server is \"%s\"; write an address such as http://127.0.0.1:7470" % server)
		elif not _is_id(str(run["id"])) or not _is_id(str(run["game"])):
			warn("the run's id and game are \"%s\" and \"%s\"; use 1 to 64 letters, digits, _ or -" % [run["id"], run["game"]])
		else:
			return true
		return false

	func warn(problem):
		if not _warned.has(problem):
			_warned[problem] = true
			push_warning("telemd: " + problem)

	func _parse_server():
		secure = server.begins_with("https://")
		var rest = server.trim_prefix("https://").trim_prefix("http://").trim_suffix("/").trim_suffix(ROUTE) + ROUTE
		path = rest.substr(rest.find("/"))
		var place = rest.left(rest.find("/")).split(":")
		# Godot 3 tries only a name's first address, and the daemon listens on IPv4.
		host = "127.0.0.1" if place[0] == "localhost" and not secure else place[0]
		port = place[1].to_int() if place.size() == 2 else (443 if secure else 80)
		return (secure or server.begins_with("http://")) and host != "" and place.size() <= 2 and port > 0 and port < 65536

	func _read_variables():
		var other_server = OS.get_environment("TELEMD_SERVER")
		if OS.get_environment("TELEMD_RUN_ID") == "" and (server != "" or other_server == ""):
			return
		for field in VARIABLES:
			if OS.get_environment(VARIABLES[field]) != "":
				_experiment[field] = OS.get_environment(VARIABLES[field])
		if other_server != "" and other_server != server:
			server = other_server
			token = ""  # The game's own token is for its own daemon.
		if OS.get_environment("TELEMD_TOKEN") != "":
			token = OS.get_environment("TELEMD_TOKEN")

	func _default_run(platform):
		var random = RandomNumberGenerator.new()
		random.randomize()
		var title = str(_setting("application/config/name", "")).to_lower()
		var game = _id_characters(title.strip_edges().replace(" ", "-")).left(64)
		return {
			"id": "r-%x%08x" % [_started_ms, random.randi()],
			"game": game if game != "" else "godot",
			"build": _setting("application/config/version", ""),
			"build_config": "debug" if OS.is_debug_build() else "release",
			"device": "deck" if OS.get_environment("SteamDeck") == "1" else platform.to_lower(),
			"machine": _host_name(),
			"target_fps": _setting("debug/settings/fps/force_fps", 0),
			"build_time": 0,
			"labels": {},
			"settings": {"godot": Engine.get_version_info()["string"]},
		}

	func _encode(fields):
		var message = _Message.new()
		for field in TEXT_FIELDS:
			message.text(TEXT_FIELDS[field], str(fields.get(field, "")))
		var fps = str(fields["target_fps"]).to_float()
		if fps > 0 and fps <= 100000:
			message.float64(14, fps)
		var built = str(fields["build_time"])
		if built.is_valid_float() and built.to_float() >= 0 and built.to_float() < YEAR_2200:
			_time(message, 4, int(built.to_float() * 1000))
		else:
			warn("build_time is \"%s\"; give seconds since 1970" % built)
		_time(message, 15, _started_ms)
		message.block(11, _hardware)
		message.text(18, "sdk")
		message.map(19, fields["labels"])
		message.map(20, fields["settings"])
		return message.bytes()

	func _time(message, field, unix_ms):
		if unix_ms > 0:
			var stamp = _Message.new()
			stamp.whole(1, int(unix_ms / 1000.0))
			stamp.whole(2, unix_ms % 1000 * 1000000)
			message.block(field, stamp.bytes())

	func _encode_hardware(platform):
		var message = _Message.new()
		message.text(1, _processor_name())
		message.text(2, VisualServer.get_video_adapter_name())
		message.text(4, platform)
		return message.bytes()

	func _processor_name():
		if OS.has_method("get_processor_name"):
			return OS.call("get_processor_name")
		var file = File.new()
		if file.open("/proc/cpuinfo", File.READ) == OK:
			while not file.eof_reached():
				var line = file.get_line()
				if line.begins_with("model name"):
					return line.split(":", true, 1)[1].strip_edges()
		return ""

	static func _setting(key, fallback):
		return ProjectSettings.get_setting(key) if ProjectSettings.has_setting(key) else fallback

	static func _is_id(text):
		return text != "" and text.length() <= 64 and _id_characters(text) == text

	static func _id_characters(text):
		var kept = ""
		for character in text:
			if character.to_lower() in "abcdefghijklmnopqrstuvwxyz0123456789_-":
				kept += character
		return kept

	# telemd sample finds the run that is playing on its machine by this.
	static func _host_name():
		var file = File.new()
		if file.open("/proc/sys/kernel/hostname", File.READ) == OK:
			return file.get_line()
		return OS.get_environment("COMPUTERNAME")


class _Watcher:
	# Ends its parent's frames, and gives them what the engine knows. It reads the clock, since
	# delta is clamped, and Performance's times are the maximum of a second.
	extends Node

	const MEGABYTE = 1024.0 * 1024.0
	const SAMPLE_USEC = 500000
	const SEPARATE_RENDER_THREAD = 2
	# Godot 3 would look these up by name in each frame.
	const CALLS_2D = Performance.RENDER_2D_DRAW_CALLS_IN_FRAME
	const CALLS_3D = Performance.RENDER_DRAW_CALLS_IN_FRAME

	var _telemd = null
	var _tree = null
	var _began_usec = 0
	var _physics_ms = 0.0
	var _worked_usec = 0
	var _drew = false
	var _draw_usec = 0
	var _process_slot = 0
	var _physics_slot = 0
	var _game_slot = 0
	# A frame begins with the first step, of physics or not, that follows a process step.
	var _processed = true
	var _scene_id = 0
	var _scene_name = ""
	var _loading_frames = 1
	var _has_drawn = false
	var _hidden_frames = 0
	var _sample_due_usec = 0

	func _enter_tree():
		_telemd = get_parent()
		_tree = get_tree()
		_process_slot = _telemd._register("cpu/process")
		_physics_slot = _telemd._register("cpu/physics")
		_game_slot = _telemd._register("game_ms")
		process_priority = 1 << 30
		pause_mode = PAUSE_MODE_PROCESS
		_tree.connect("physics_frame", self, "_on_step")
		_tree.connect("idle_frame", self, "_on_process_step")
		if ProjectSettings.get_setting("rendering/threads/thread_model") != SEPARATE_RENDER_THREAD:
			VisualServer.connect("frame_pre_draw", self, "_on_draw")
			VisualServer.connect("frame_post_draw", self, "_on_drawn")

	func _notification(what):
		if what == NOTIFICATION_APP_PAUSED:
			_hidden_frames = 2
			_telemd._suspend()

	func _on_step():
		if _processed and is_inside_tree():
			_processed = false
			var now = OS.get_ticks_usec()
			# The first frame is the engine's start-up.
			if _began_usec > 0:
				_measure()
			var scene = _tree.current_scene
			var changed = (scene.get_instance_id() if is_instance_valid(scene) else 0) != _scene_id
			if changed:
				_enter_scene(scene)
			_telemd._end_frame((now - _began_usec) / 1000.0, now, _scene_name, _next_phase(), changed)
			_began_usec = now

	func _on_process_step():
		if _processed:
			_on_step()
			_physics_ms = 0.0
		else:
			_physics_ms = max(0.0, (OS.get_ticks_usec() - _began_usec) / 1000.0 - _telemd._cpu_ms())
		_processed = true

	# It has the last priority. The game's deferred calls follow, and drawing tells when they are done.
	func _process(_delta):
		if _drew:
			_drew = false
			_worked_usec = OS.get_ticks_usec()
		else:
			call_deferred("_on_worked")

	func _on_worked():
		_worked_usec = OS.get_ticks_usec()

	func _on_draw():
		_drew = true
		_worked_usec = OS.get_ticks_usec()

	func _on_drawn():
		if _drew:
			_draw_usec = OS.get_ticks_usec() - _worked_usec

	func _measure():
		var game_ms = max(0.0, (_worked_usec - _began_usec) / 1000.0)
		# cpu/ stats are exclusive, so these two leave out the game's own.
		var values = _telemd._values
		values[_process_slot] = max(0.0, game_ms - _physics_ms - _telemd._cpu_ms())
		values[_physics_slot] = _physics_ms
		values[_game_slot] = game_ms
		if _draw_usec > 0:
			_telemd._scopes.append(["Draw", "", _worked_usec, _draw_usec])
			_draw_usec = 0
		_if_known("draw_calls", Performance.get_monitor(CALLS_2D) + Performance.get_monitor(CALLS_3D))
		if _began_usec >= _sample_due_usec:
			_sample_due_usec = _began_usec + SAMPLE_USEC
			_sample()

	func _sample():
		_hold("nodes", Performance.get_monitor(Performance.OBJECT_NODE_COUNT))
		for memory in [["mem/static", Performance.MEMORY_STATIC], ["mem/video", Performance.RENDER_VIDEO_MEM_USED]]:
			var used = Performance.get_monitor(memory[1])
			_hold(memory[0], used / MEGABYTE if used > 0 else NAN)

	# Gives every frame this value, until the next sample.
	func _hold(stat_name, value):
		_telemd.stat(stat_name, value)
		_telemd._initial_values[_telemd._slots.get(stat_name, 0)] = value

	# The engine gives 0 for what it does not measure.
	func _if_known(stat_name, value):
		if value > 0:
			_telemd.stat(stat_name, value)

	# A scene is read in the frame that asks for it, swapped in by the next, and drawn by the one after.
	func _enter_scene(scene):
		_loading_frames = 2
		_scene_id = 0
		if is_instance_valid(scene):
			_scene_id = scene.get_instance_id()
			var file = scene.filename.get_file().get_basename()
			_scene_name = file if file != "" else str(scene.name)

	# Returns the phase of the frame that is ending, or "" if nothing shows that it is not play.
	func _next_phase():
		var can_draw = OS.can_draw()
		# A headless game never draws, and is not hidden for that.
		_has_drawn = _has_drawn or can_draw
		if _has_drawn and not can_draw:
			_hidden_frames = 2
		if _hidden_frames > 0:
			_hidden_frames -= 1
			return "hidden"
		if _loading_frames > 0:
			_loading_frames -= 1
			return "loading"
		return "menu" if _tree.paused else ""


class _ScopePicker:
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


class _Batcher:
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


class _Sender:
	# A thread that encodes frames, and posts each batch until it is acknowledged.
	const IDLE_MS = 200
	const POLL_MS = 5
	const HANG_MS = 2000
	const ATTEMPT_MS = 10000
	const LONGEST_PAUSE_MS = 3000
	const EXIT_MS = 3000
	# Godot 3 has room for only so many arrays of bytes.
	const MAX_BATCHES = 8192
	# Bounds what waits for the thread, at about 24 bytes each.
	const MAX_WEIGHT = 1 << 19
	const NEVER_ACCEPTED = [400, 409, 413, 415, 422]

	var not_handed_over = 0

	var _config = null
	var _thread = Thread.new()
	var _ended = []
	var _ended_weight = 0

	# The lock guards these three.
	var _lock = Mutex.new()
	var _inbox = []
	var _inbox_weight = 0
	var _exit_at = 0

	# Only the thread changes the rest.
	var _batcher = _Batcher.new()
	var _http = HTTPClient.new()
	var _random = RandomNumberGenerator.new()
	var _queue = []
	var _queued_bytes = 0
	var _given_up = 0
	var _heard_at = 0
	var _deadline = 0
	var _problem = ""
	var _done = false

	func _init(config):
		_config = config
		_random.randomize()
		_thread.start(self, "_run")

	func dropped():
		return not_handed_over + _batcher.dropped + _given_up

	func dropped_scopes():
		return _batcher.picker.dropped

	# Never waits: if the thread has the lock, the frame goes with the next.
	func hand_over(frame, weight):
		if weight > 0 and _ended_weight + _inbox_weight + weight > MAX_WEIGHT:
			not_handed_over += 1
			return
		_ended_weight += weight
		if _lock.try_lock() == OK:
			while _ended:
				_inbox.append(_ended.pop_front())
			_inbox.append(frame)
			_inbox_weight += _ended_weight
			_lock.unlock()
			_ended_weight = 0
		else:
			_ended.append(frame)

	func close(last_frame):
		var exit_at = OS.get_ticks_msec() + EXIT_MS
		_lock.lock()
		_inbox = _inbox + _ended + [last_frame]
		_exit_at = exit_at
		_lock.unlock()
		# HTTPClient can block on a daemon that has stopped reading, and the game must still end.
		while not _done and OS.get_ticks_msec() < exit_at + 500:
			OS.delay_msec(POLL_MS)
		if _done:
			_thread.wait_to_finish()
		if dropped() > 0:
			_config.warn("%d frames were not delivered" % dropped())

	func _run(_unused = null):
		while _deadline == 0 or _queue.size() > 0:
			if _queue.size() == 0:
				_wait(IDLE_MS)
				continue
			var batch = _take()
			if not _deliver(batch[0]):
				_given_up += batch[1]
		_http.close()
		_done = true

	func _take():
		var batch = _queue.pop_front()
		_queued_bytes -= batch[0].size()
		return batch

	func _has_time():
		return _deadline == 0 or OS.get_ticks_msec() < _deadline

	# Every wait goes through here, so that frames are collected whatever the network does.
	func _wait(ms):
		OS.delay_msec(ms)
		_lock.lock()
		var handed = _inbox
		_inbox = []
		_inbox_weight = 0
		_deadline = _exit_at
		_lock.unlock()
		if handed.size() > 0:
			_heard_at = OS.get_ticks_msec()
		elif OS.get_ticks_msec() - _heard_at > HANG_MS:
			_batcher.flush()
		for frame in handed:
			_batcher.add(_Frame.new(frame))
		for batch in _batcher.batches:
			# The oldest go, since the newest show what is happening now.
			while _queue.size() > 0 and (_queued_bytes + batch[0].size() > _config.buffer_bytes or _queue.size() >= MAX_BATCHES):
				_given_up += _take()[1]
			_queue.append(batch)
			_queued_bytes += batch[0].size()
		_batcher.batches.clear()

	func _deliver(body):
		var pause_ms = IDLE_MS
		while _has_time():
			var answer = _post(body)
			var status = answer[0]
			if status == 200 and answer[1].find("\"run\"") >= 0:
				_problem = ""
				return true
			_http.close()
			_complain(status, answer[1])
			# A token will not be fixed while the game is exiting.
			if NEVER_ACCEPTED.has(status) or ((status == 401 or status == 403) and _deadline != 0):
				return false
			# Jitter keeps a room of testers from all coming back in the same instant.
			var retry_at = OS.get_ticks_msec() + _random.randf_range(0.5, 1.0) * pause_ms
			pause_ms = min(2 * pause_ms, LONGEST_PAUSE_MS)
			_wait(IDLE_MS)
			while _deadline == 0 and OS.get_ticks_msec() < retry_at:
				_wait(IDLE_MS)
		return false

	func _complain(status, answer):
		var problem = "%s does not answer; batches are kept and tried again" % _config.server
		if status == 200:
			problem = "the answer from %s is not telemd's; check the address" % _config.server
		elif status != 0:
			problem = "%s answered %d: %s" % [_config.server, status, answer.left(300)]
		if problem != _problem:
			_problem = problem
			push_warning("telemd: " + problem)

	# Returns [status, answer], with status 0 if none came.
	func _post(body):
		var until = OS.get_ticks_msec() + ATTEMPT_MS
		if _http.get_status() != HTTPClient.STATUS_CONNECTED:
			_http.connect_to_host(_config.host, _config.port, _config.secure)
			while _poll([HTTPClient.STATUS_RESOLVING, HTTPClient.STATUS_CONNECTING], until):
				pass
		var headers = ["Content-Type: application/x-protobuf"]
		if _config.token != "":
			headers.append("Authorization: Bearer " + _config.token)
		if _http.get_status() != HTTPClient.STATUS_CONNECTED or _http.request_raw(HTTPClient.METHOD_POST, _config.path, headers, body) != OK:
			return [0, ""]
		while _poll([HTTPClient.STATUS_REQUESTING], until):
			pass
		if _http.get_status() != HTTPClient.STATUS_BODY and _http.get_status() != HTTPClient.STATUS_CONNECTED:
			return [0, ""]
		var status = _http.get_response_code()
		var answer = ""
		while _http.get_status() == HTTPClient.STATUS_BODY and answer.length() < 4096:
			answer += _http.read_response_body_chunk().get_string_from_utf8()
			if not _poll([HTTPClient.STATUS_BODY], until):
				break
		return [status, answer]

	# Moves the request on, if it is in one of these states and has time left.
	func _poll(states, until):
		if not states.has(_http.get_status()) or OS.get_ticks_msec() > until or not _has_time():
			return false
		_wait(POLL_MS)
		_http.poll()
		return true
