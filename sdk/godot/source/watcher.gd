# Ends its parent's frames, and gives them what the engine knows. It reads the clock, since
# delta is clamped, and Performance's times are the maximum of a second.
extends Node

const MEGABYTE = 1024.0 * 1024.0
const SAMPLE_USEC = 500000
const SEPARATE_RENDER_THREAD = 2
#3 # Godot 3 would look these up by name in each frame.
#3 const CALLS_2D = Performance.RENDER_2D_DRAW_CALLS_IN_FRAME
#3 const CALLS_3D = Performance.RENDER_DRAW_CALLS_IN_FRAME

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
#4 var _viewport = null

func _enter_tree():
	_telemd = get_parent()
	_tree = get_tree()
	_process_slot = _telemd._register("cpu/process")
	_physics_slot = _telemd._register("cpu/physics")
	_game_slot = _telemd._register("game_ms")
	process_priority = 1 << 30
	#3 pause_mode = PAUSE_MODE_PROCESS
	#3 _tree.connect("physics_frame", self, "_on_step")
	#3 _tree.connect("idle_frame", self, "_on_process_step")
	#3 if ProjectSettings.get_setting("rendering/threads/thread_model") != SEPARATE_RENDER_THREAD:
	#3 	VisualServer.connect("frame_pre_draw", self, "_on_draw")
	#3 	VisualServer.connect("frame_post_draw", self, "_on_drawn")
	#4 process_mode = PROCESS_MODE_ALWAYS
	#4 _tree.physics_frame.connect(_on_step)
	#4 _tree.process_frame.connect(_on_process_step)
	#4 # Asking a render thread for its times would make the frame wait for it.
	#4 if ProjectSettings.get_setting("rendering/driver/threads/thread_model") != SEPARATE_RENDER_THREAD:
	#4 	RenderingServer.frame_pre_draw.connect(_on_draw)
	#4 	RenderingServer.frame_post_draw.connect(_on_drawn)
	#4 	_viewport = get_viewport().get_viewport_rid()
	#4 	RenderingServer.viewport_set_measure_render_time(_viewport, true)

func _notification(what):
	#3 if what == NOTIFICATION_APP_PAUSED:
	#4 if what == NOTIFICATION_APPLICATION_PAUSED:
		_hidden_frames = 2
		_telemd._suspend()

func _on_step():
	if _processed and is_inside_tree():
		_processed = false
		var now = $CLOCK.get_ticks_usec()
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
		_physics_ms = max(0.0, ($CLOCK.get_ticks_usec() - _began_usec) / 1000.0 - _telemd._cpu_ms())
	_processed = true

# It has the last priority. The game's deferred calls follow, and drawing tells when they are done.
func _process(_delta):
	if _drew:
		_drew = false
		_worked_usec = $CLOCK.get_ticks_usec()
	else:
		call_deferred("_on_worked")

func _on_worked():
	_worked_usec = $CLOCK.get_ticks_usec()

func _on_draw():
	_drew = true
	_worked_usec = $CLOCK.get_ticks_usec()

func _on_drawn():
	if _drew:
		_draw_usec = $CLOCK.get_ticks_usec() - _worked_usec

func _measure():
	var game_ms = max(0.0, (_worked_usec - _began_usec) / 1000.0)
	# cpu/ stats are exclusive, so these two leave out the game's own.
	var values = _telemd._values
	values[_process_slot] = max(0.0, game_ms - _physics_ms - _telemd._cpu_ms())
	values[_physics_slot] = _physics_ms
	#4 if _viewport != null:
	#4 	var render_ms = RenderingServer.viewport_get_measured_render_time_cpu(_viewport) + RenderingServer.get_frame_setup_time_cpu()
	#4 	game_ms += render_ms
	#4 	_if_known("cpu/render", render_ms)
	#4 	_if_known("gpu_ms", RenderingServer.viewport_get_measured_render_time_gpu(_viewport))
	values[_game_slot] = game_ms
	if _draw_usec > 0:
		_telemd._scopes.append(["Draw", "", _worked_usec, _draw_usec])
		_draw_usec = 0
	#3 _if_known("draw_calls", Performance.get_monitor(CALLS_2D) + Performance.get_monitor(CALLS_3D))
	#4 _if_known("draw_calls", Performance.get_monitor(Performance.RENDER_TOTAL_DRAW_CALLS_IN_FRAME))
	if _began_usec >= _sample_due_usec:
		_sample_due_usec = _began_usec + SAMPLE_USEC
		_sample()

func _sample():
	_hold("nodes", Performance.get_monitor(Performance.OBJECT_NODE_COUNT))
	for memory in [["mem/static", Performance.MEMORY_STATIC], ["mem/video", Performance.RENDER_VIDEO_MEM_USED]]:
		var used = Performance.get_monitor(memory[1])
		_hold(memory[0], used / MEGABYTE if used > 0 else NAN)
	#4 for monitor in Performance.get_custom_monitor_names():
	#4 	var value = Performance.get_custom_monitor(monitor)
	#4 	if typeof(value) == TYPE_FLOAT or typeof(value) == TYPE_INT:
	#4 		_hold(str(monitor), value)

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
		#3 var file = scene.filename.get_file().get_basename()
		#4 var file = scene.scene_file_path.get_file().get_basename()
		_scene_name = file if file != "" else str(scene.name)

# Returns the phase of the frame that is ending, or "" if nothing shows that it is not play.
func _next_phase():
	#3 var can_draw = OS.can_draw()
	#4 var can_draw = DisplayServer.window_can_draw()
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
