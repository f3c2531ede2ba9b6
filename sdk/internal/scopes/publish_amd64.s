//go:build !race

#include "textflag.h"

// func publish(count *atomic.Int32, value int32)
TEXT ·publish(SB), NOSPLIT, $0-12
	MOVQ count+0(FP), AX
	MOVL value+8(FP), BX
	MOVL BX, (AX)
	RET
