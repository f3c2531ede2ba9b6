extends Node

var frame = 0
var stall = false


func _ready():
	pause_mode = PAUSE_MODE_PROCESS


func _physics_process(_delta):
	if stall:
		stall = false
		OS.delay_msec(400)


func _process(_delta):
	frame += 1
	get_tree().paused = frame >= 80 and frame < 85
	match frame:
		60:
			stall = true
		90:
			get_tree().root.propagate_notification(NOTIFICATION_APP_PAUSED)
			OS.delay_msec(400)
		100:
			get_tree().quit()
