extends Node

var frame = 0
var stall = false


func _ready():
	pause_mode = PAUSE_MODE_PROCESS


# As the engine does when it has a screen.
func draw_slowly():
	VisualServer.emit_signal("frame_pre_draw")
	OS.delay_msec(200)
	VisualServer.emit_signal("frame_post_draw")


func _physics_process(_delta):
	if stall:
		stall = false
		OS.delay_msec(400)


func _process(_delta):
	frame += 1
	get_tree().paused = frame >= 80 and frame < 85
	match frame:
		30:
			call_deferred("draw_slowly")
		60:
			stall = true
		90:
			get_tree().root.propagate_notification(NOTIFICATION_APP_PAUSED)
			OS.delay_msec(400)
		100:
			get_tree().quit()
