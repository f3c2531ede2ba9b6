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
	#3 _started_ms = OS.get_system_time_msecs() - OS.get_ticks_msec()
	#4 _started_ms = int(Time.get_unix_time_from_system() * 1000) - Time.get_ticks_msec()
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
		#3 "target_fps": _setting("debug/settings/fps/force_fps", 0),
		#4 "target_fps": _setting("application/run/max_fps", 0),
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
	#3 message.text(1, _processor_name())
	#3 message.text(2, VisualServer.get_video_adapter_name())
	#4 message.text(1, OS.get_processor_name())
	#4 message.text(2, RenderingServer.get_video_adapter_name())
	#4 message.text(3, RenderingServer.get_video_adapter_api_version())
	message.text(4, platform)
	return message.bytes()

#3 func _processor_name():
#3 	if OS.has_method("get_processor_name"):
#3 		return OS.call("get_processor_name")
#3 	var file = File.new()
#3 	if file.open("/proc/cpuinfo", File.READ) == OK:
#3 		while not file.eof_reached():
#3 			var line = file.get_line()
#3 			if line.begins_with("model name"):
#3 				return line.split(":", true, 1)[1].strip_edges()
#3 	return ""
#3
static func _setting(key, fallback):
	#3 return ProjectSettings.get_setting(key) if ProjectSettings.has_setting(key) else fallback
	#4 return ProjectSettings.get_setting_with_override(key) if ProjectSettings.has_setting(key) else fallback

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
	#3 var file = File.new()
	#3 if file.open("/proc/sys/kernel/hostname", File.READ) == OK:
	#4 var file = FileAccess.open("/proc/sys/kernel/hostname", FileAccess.READ)
	#4 if file != null:
		return file.get_line()
	return OS.get_environment("COMPUTERNAME")
