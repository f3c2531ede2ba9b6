# Code generated for Godot 4 from sdk/godot/source by `make generate`. DO NOT EDIT.
@tool
extends EditorPlugin

const SETTINGS = ["server", "token", "run/game", "run/build", "run/branch", "run/scenario"]


# Shows the usual settings in the editor. Those left empty are not saved.
func _enter_tree():
	for setting in SETTINGS:
		var key = "telemd/" + setting
		if not ProjectSettings.has_setting(key):
			ProjectSettings.set_setting(key, "")
		ProjectSettings.set_initial_value(key, "")
		ProjectSettings.set_as_basic(key, true)


func _enable_plugin():
	add_autoload_singleton("Telemd", "res://addons/telemd/telemd.gd")


func _disable_plugin():
	remove_autoload_singleton("Telemd")
