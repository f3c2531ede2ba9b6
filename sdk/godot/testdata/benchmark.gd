# Prints the µs of CPU in a frame: the main thread's, and that of all threads.
extends Node

const WARM_UP = 60
const FRAMES = 600

var names = []
var frame = 0
var before = null


func _ready():
	Engine.target_fps = 60
	for i in 64:
		names.append("game/stat_%d" % i)


func _process(_delta):
	frame += 1
	for stat_name in names:
		Telemd.stat(stat_name, frame)
	call_deferred("draw")
	if frame == WARM_UP:
		before = cpu_usec()
	elif frame == WARM_UP + FRAMES:
		var after = cpu_usec()
		print("cost %f %f" % [(after[0] - before[0]) / FRAMES, (after[1] - before[1]) / FRAMES])
		get_tree().quit()


# A headless engine does not say this, and the add-on would have less to do than in a game.
func draw():
	VisualServer.emit_signal("frame_pre_draw")
	VisualServer.emit_signal("frame_post_draw")


func cpu_usec():
	var all = 0.0
	var threads = Directory.new()
	threads.open("/proc/self/task")
	threads.list_dir_begin(true)
	var thread = threads.get_next()
	while thread != "":
		all += ran_usec("/proc/self/task/" + thread)
		thread = threads.get_next()
	return [ran_usec("/proc/thread-self"), all]


func ran_usec(folder):
	var file = File.new()
	file.open(folder + "/schedstat", File.READ)
	return float(file.get_line().split(" ")[0]) / 1000
