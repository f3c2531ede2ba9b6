# Plays the conformance script through the Godot 3 add-on.
extends Node

var telemd = null
var part = 1


func _process(_delta):
	var path = "%s/%d" % [Array(OS.get_cmdline_args()).back(), part]
	var file = File.new()
	if file.open(path, File.READ) != OK:
		OS.delay_msec(30)
		return
	for line in file.get_as_text().split("\n", false):
		var fields = []
		for field in line.split(" "):
			fields.append(field.percent_decode())
		play(fields.pop_front(), fields)
	file.open(path + ".done", File.WRITE)
	file.close()
	part += 1


func play(step, fields):
	match step:
		"open":
			var keys = ["server", "nats", "token", "run/id", "run/game", "run/build", "run/config", "run/device"]
			for i in keys.size():
				ProjectSettings.set_setting("telemd/" + keys[i], fields[i])
			if fields[8] != "0":
				ProjectSettings.set_setting("telemd/buffer_bytes", int(fields[8]))
			telemd = load("res://addons/telemd/telemd.gd").new()
			add_child(telemd)
			# The script ends the frames, in the engine's place.
			telemd._watcher.free()
			telemd._start_usec = OS.get_ticks_usec()
		"set":
			telemd.stat(fields[0], {"nan": NAN, "inf": INF}.get(fields[1], float(fields[1])))
		"count":
			telemd.count(fields[0], float(fields[1]))
		"zone", "phase":
			telemd.set(step, fields[0])
		"event":
			var attrs = {}
			for i in range(3, fields.size(), 2):
				attrs[fields[i]] = fields[i + 1]
			telemd.event(fields[0], fields[1], int(fields[2]), attrs)
		"begin":
			telemd.begin(fields[0], fields[1])
		"end":
			telemd.end()
		"sleep":
			OS.delay_msec(int(fields[0]))
		"frame":
			telemd._end_frame(float(fields[0]), OS.get_ticks_usec())
		"dropped":
			telemd.stat("dropped", telemd.dropped_frames())
		"exit":
			get_tree().quit()
