# A thread that encodes frames, and posts each batch until it is acknowledged.
const IDLE_MS = 200
const POLL_MS = 5
const HANG_MS = 2000
const ATTEMPT_MS = 10000
const LONGEST_PAUSE_MS = 3000
const EXIT_MS = 3000
# Godot 3 has room for only so many arrays of bytes.
const MAX_BATCHES = 8192
# Bounds what waits for the thread, at about 24 bytes each.
const MAX_WEIGHT = 1 << 19
const NEVER_ACCEPTED = [400, 409, 413, 415, 422]

var not_handed_over = 0

var _config = null
var _thread = Thread.new()
var _ended = []
var _ended_weight = 0

# The lock guards these three.
var _lock = Mutex.new()
var _inbox = []
var _inbox_weight = 0
var _exit_at = 0

# Only the thread changes the rest.
var _batcher = _Batcher.new()
var _http = HTTPClient.new()
var _random = RandomNumberGenerator.new()
var _queue = []
var _queued_bytes = 0
var _given_up = 0
var _heard_at = 0
var _deadline = 0
var _problem = ""
var _done = false

func _init(config):
	_config = config
	_random.randomize()
	#3 _thread.start(self, "_run")
	#4 _thread.start(_run)

func dropped():
	return not_handed_over + _batcher.dropped + _given_up

func dropped_scopes():
	return _batcher.picker.dropped

# Never waits: if the thread has the lock, the frame goes with the next.
func hand_over(frame, weight):
	if weight > 0 and _ended_weight + _inbox_weight + weight > MAX_WEIGHT:
		not_handed_over += 1
		return
	_ended_weight += weight
	#3 if _lock.try_lock() == OK:
	#4 if _lock.try_lock():
		while _ended:
			_inbox.append(_ended.pop_front())
		_inbox.append(frame)
		_inbox_weight += _ended_weight
		_lock.unlock()
		_ended_weight = 0
	else:
		_ended.append(frame)

func close(last_frame):
	var exit_at = $CLOCK.get_ticks_msec() + EXIT_MS
	_lock.lock()
	_inbox = _inbox + _ended + [last_frame]
	_exit_at = exit_at
	_lock.unlock()
	# HTTPClient can block on a daemon that has stopped reading, and the game must still end.
	while not _done and $CLOCK.get_ticks_msec() < exit_at + 500:
		OS.delay_msec(POLL_MS)
	if _done:
		_thread.wait_to_finish()
	if dropped() > 0:
		_config.warn("%d frames were not delivered" % dropped())

func _run(_unused = null):
	while _deadline == 0 or _queue.size() > 0:
		if _queue.size() == 0:
			_wait(IDLE_MS)
			continue
		var batch = _take()
		if not _deliver(batch[0]):
			_given_up += batch[1]
	_http.close()
	_done = true

func _take():
	var batch = _queue.pop_front()
	_queued_bytes -= batch[0].size()
	return batch

func _has_time():
	return _deadline == 0 or $CLOCK.get_ticks_msec() < _deadline

# Every wait goes through here, so that frames are collected whatever the network does.
func _wait(ms):
	OS.delay_msec(ms)
	_lock.lock()
	var handed = _inbox
	_inbox = []
	_inbox_weight = 0
	_deadline = _exit_at
	_lock.unlock()
	if handed.size() > 0:
		_heard_at = $CLOCK.get_ticks_msec()
	elif $CLOCK.get_ticks_msec() - _heard_at > HANG_MS:
		_batcher.flush()
	for frame in handed:
		_batcher.add(_Frame.new(frame))
	for batch in _batcher.batches:
		# The oldest go, since the newest show what is happening now.
		while _queue.size() > 0 and (_queued_bytes + batch[0].size() > _config.buffer_bytes or _queue.size() >= MAX_BATCHES):
			_given_up += _take()[1]
		_queue.append(batch)
		_queued_bytes += batch[0].size()
	_batcher.batches.clear()

func _deliver(body):
	var pause_ms = IDLE_MS
	while _has_time():
		var answer = _post(body)
		var status = answer[0]
		if status == 200 and answer[1].find("\"run\"") >= 0:
			_problem = ""
			return true
		_http.close()
		_complain(status, answer[1])
		# A token will not be fixed while the game is exiting.
		if NEVER_ACCEPTED.has(status) or ((status == 401 or status == 403) and _deadline != 0):
			return false
		# Jitter keeps a room of testers from all coming back in the same instant.
		var retry_at = $CLOCK.get_ticks_msec() + _random.randf_range(0.5, 1.0) * pause_ms
		pause_ms = min(2 * pause_ms, LONGEST_PAUSE_MS)
		_wait(IDLE_MS)
		while _deadline == 0 and $CLOCK.get_ticks_msec() < retry_at:
			_wait(IDLE_MS)
	return false

func _complain(status, answer):
	var problem = "%s does not answer; batches are kept and tried again" % _config.server
	if status == 200:
		problem = "the answer from %s is not telemd's; check the address" % _config.server
	elif status != 0:
		problem = "%s answered %d: %s" % [_config.server, status, answer.left(300)]
	if problem != _problem:
		_problem = problem
		push_warning("telemd: " + problem)

# Returns [status, answer], with status 0 if none came.
func _post(body):
	var until = $CLOCK.get_ticks_msec() + ATTEMPT_MS
	if _http.get_status() != HTTPClient.STATUS_CONNECTED:
		#3 _http.connect_to_host(_config.host, _config.port, _config.secure)
		#4 _http.connect_to_host(_config.host, _config.port, TLSOptions.client() if _config.secure else null)
		while _poll([HTTPClient.STATUS_RESOLVING, HTTPClient.STATUS_CONNECTING], until):
			pass
	var headers = ["Content-Type: application/x-protobuf"]
	if _config.token != "":
		headers.append("Authorization: Bearer " + _config.token)
	if _http.get_status() != HTTPClient.STATUS_CONNECTED or _http.request_raw(HTTPClient.METHOD_POST, _config.path, headers, body) != OK:
		return [0, ""]
	while _poll([HTTPClient.STATUS_REQUESTING], until):
		pass
	if _http.get_status() != HTTPClient.STATUS_BODY and _http.get_status() != HTTPClient.STATUS_CONNECTED:
		return [0, ""]
	var status = _http.get_response_code()
	var answer = ""
	while _http.get_status() == HTTPClient.STATUS_BODY and answer.length() < 4096:
		answer += _http.read_response_body_chunk().get_string_from_utf8()
		if not _poll([HTTPClient.STATUS_BODY], until):
			break
	return [status, answer]

# Moves the request on, if it is in one of these states and has time left.
func _poll(states, until):
	if not states.has(_http.get_status()) or $CLOCK.get_ticks_msec() > until or not _has_time():
		return false
	_wait(POLL_MS)
	_http.poll()
	return true
