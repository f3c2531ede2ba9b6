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
