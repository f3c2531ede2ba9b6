#include "textflag.h"

// func counter() int64
TEXT ·counter(SB), NOSPLIT, $0-8
	RDTSC
	SHLQ $32, DX
	ORQ  DX, AX
	MOVQ AX, ret+0(FP)
	RET

// func powerFeatures() uint32
TEXT ·powerFeatures(SB), NOSPLIT, $0-4
	MOVL $0x80000007, AX
	XORL CX, CX
	CPUID
	MOVL DX, ret+0(FP)
	RET
