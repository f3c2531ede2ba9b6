package telemetry

import (
	"bytes"
	"errors"
	"fmt"
)

var byteOrderMark = []byte("\xef\xbb\xbf")

// Decode reads and validates a batch in either encoding. It puts events in
// frame order, and makes infinite stat values absent, since one would poison
// every mean. The batch keeps no reference to body.
func Decode(body []byte) (*Batch, error) {
	if len(body) == 0 {
		return nil, errors.New("the body is empty; send a batch as protobuf or JSON")
	}
	if err := checkSize(len(body)); err != nil {
		return nil, err
	}
	b := new(Batch)
	var err error
	if text := bytes.TrimLeft(bytes.TrimPrefix(body, byteOrderMark), " \t\r\n"); len(text) > 0 && (text[0] == '{' || text[0] == '[') {
		err = b.UnmarshalJSON(text)
	} else {
		err = b.unmarshalProto(body)
	}
	if err != nil {
		return nil, err
	}
	if err := b.Validate(); err != nil {
		return nil, err
	}
	for _, p := range payloads {
		p.normalize(b)
	}
	return b, nil
}

func checkSize(size int) error {
	if size > MaxBatchBytes {
		return fmt.Errorf("the batch is %d bytes, over the limit of %d; put fewer frames in each batch", size, MaxBatchBytes)
	}
	return nil
}
