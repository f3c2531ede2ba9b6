extends Node

var frame = 0


# As after a button's press, the scene is read in one frame and swapped in by the next.
func _process(_delta):
	frame += 1
	if frame == 20:
		OS.delay_msec(400)
	elif frame == 21:
		get_tree().change_scene("res://crypt.tscn")
