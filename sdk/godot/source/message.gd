# Writes protobuf. Godot 3's JSON has bare nan, raw control characters and only six decimals.
const NAME_BYTES = 512
const TEXT_BYTES = 4096

var _out = StreamPeerBuffer.new()

func size():
	return _out.get_size()

func bytes():
	return _out.data_array

func append(encoded):
	_out.put_data(encoded)

func whole(field, value):
	_varint(field << 3)
	_varint(value & 0x7fffffffffffffff)

func float32(field, value):
	_varint(field << 3 | 5)
	_out.put_float(value)

func float64(field, value):
	_varint(field << 3 | 1)
	_out.put_double(value)

func begin_block(field, length):
	_varint(field << 3 | 2)
	_varint(length)

func block(field, encoded):
	begin_block(field, encoded.size())
	_out.put_data(encoded)

func text(field, value, limit = NAME_BYTES):
	if value != "":
		block(field, utf8(value, limit))

func map(field, entries):
	for key in entries:
		var entry = get_script().new()
		entry.text(1, str(key))
		entry.text(2, str(entries[key]), TEXT_BYTES)
		block(field, entry.bytes())

func _varint(value):
	while value > 127:
		_out.put_u8(value & 127 | 128)
		value >>= 7
	_out.put_u8(value)

static func floats(values):
	#3 return var2bytes(PoolRealArray(values)).subarray(8, -1)
	#4 return PackedFloat32Array(values).to_byte_array()

# Cuts text to the limit, between two characters.
static func utf8(value, limit):
	#3 var encoded = value.left(limit).to_utf8()
	#4 var encoded = value.left(limit).to_utf8_buffer()
	if encoded.size() > limit:
		var cut = limit
		while (encoded[cut] & 0xc0) == 0x80:
			cut -= 1
		encoded.resize(cut)
	#3 # Godot 3 writes half of a surrogate pair as it stands, which is not UTF-8.
	#3 if encoded.size() != value.length():
	#3 	for i in encoded.size() - 2:
	#3 		if encoded[i] == 0xed and encoded[i + 1] >= 0xa0:
	#3 			for j in 3:
	#3 				encoded[i + j] = ord("?")
	return encoded
