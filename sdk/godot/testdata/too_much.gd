extends Node

var frame = 0


func _process(_delta):
	frame += 1
	match frame:
		5:
			Telemd.describe({"scenario": "tour", "labels": {"team": "ai"}, "game": "other"})
			for i in 9:
				Telemd.describe({"settings": {i: "x".repeat(5000)}})
		10:
			for i in 9000:
				Telemd.event("spawn", "enemy", i)
		15:
			for i in 200:
				Telemd.event("spawn", "enemy", -i, {"text": "x".repeat(4000)})
		20:
			Telemd.event("", "half " + char(0xd83c))
			Telemd.end()
		30:
			for i in 3000:
				Telemd.begin("scope %d" % i, "x".repeat(600))
				Telemd.end()
			Telemd.begin("last of thousands")
			OS.delay_msec(100)
		40:
			for i in 300:
				Telemd.begin("never ended")
			OS.delay_msec(100)
		45:
			Telemd.stat("cpu/ai", 1e6)
		55:
			for i in 600:
				Telemd.stat(str(i) + "x".repeat(600), i)
		60:
			# The sender's thread counts some of them.
			while Telemd._sender.dropped_scopes() == 0:
				OS.delay_msec(10)
			print("dropped scopes ", Telemd.dropped_scopes())
			get_tree().quit()
