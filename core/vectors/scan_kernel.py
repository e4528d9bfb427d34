"""The native loop of `compact`, which LLVM compiles for this processor and one width of rows.

It is written in LLVM's own language because numba would cost each serving process half a second and many
times the memory. Libraries of int8 products fetch no rows ahead, and are far slower on a mapped file.
"""

import ctypes
import functools
from collections.abc import Callable
from typing import Any

from llvmlite import binding

_AHEAD_BYTES = 3072  # the processor's own fetching stops at the end of each page
_LINE_BYTES = 64

# bounds[i] = slack + sum(terms[i] * factors * (1, codes[i] . query, 1, 1)), for i from start up to end.
_SOURCE = """
declare void @llvm.prefetch.p0(ptr, i32, i32, i32)
declare i32 @llvm.vector.reduce.add.v8i32(<8 x i32>)
declare float @llvm.vector.reduce.fadd.v4f32(float, <4 x float>)

define void @scan(i64 %start, i64 %end, ptr %codes, ptr %terms, ptr %query, ptr %factors_at, float %slack,
                  ptr %bounds) {{
entry:
  %factors = load <4 x float>, ptr %factors_at, align 4
  br label %row
row:
  %i = phi i64 [%start, %entry], [%next, %row]
  %row_at = getelementptr [{width} x i8], ptr %codes, i64 %i
  {prefetches}
  %sums0 = freeze <8 x i32> zeroinitializer
  {steps}
  %dot = call i32 @llvm.vector.reduce.add.v8i32(<8 x i32> %sums{width})
  %dot_float = sitofp i32 %dot to float
  %with_dot = insertelement <4 x float> <float 1.0, float 1.0, float 1.0, float 1.0>, float %dot_float, i32 1
  %terms_at = getelementptr [4 x float], ptr %terms, i64 %i
  %row_terms = load <4 x float>, ptr %terms_at, align 4
  %scaled = fmul <4 x float> %row_terms, %factors
  %parts = fmul <4 x float> %scaled, %with_dot
  %bound = call reassoc float @llvm.vector.reduce.fadd.v4f32(float %slack, <4 x float> %parts)
  %bound_at = getelementptr float, ptr %bounds, i64 %i
  store float %bound, ptr %bound_at, align 4
  %next = add i64 %i, 1
  %goes_on = icmp slt i64 %next, %end
  br i1 %goes_on, label %row, label %done
done:
  ret void
}}
"""
_PREFETCH = """
  %ahead{at} = getelementptr i8, ptr %row_at, i64 {at}
  call void @llvm.prefetch.p0(ptr %ahead{at}, i32 0, i32 3, i32 1)"""
# Sixteen products, added in pairs, which is one instruction on x86.
_STEP = """
  %codes_at{at} = getelementptr i8, ptr %row_at, i64 {at}
  %query_at{at} = getelementptr i16, ptr %query, i64 {at}
  %codes{at} = load <16 x i8>, ptr %codes_at{at}, align 1
  %query{at} = load <16 x i16>, ptr %query_at{at}, align 2
  %a{at} = sext <16 x i8> %codes{at} to <16 x i32>
  %b{at} = sext <16 x i16> %query{at} to <16 x i32>
  %ab{at} = mul <16 x i32> %a{at}, %b{at}
  %even{at} = shufflevector <16 x i32> %ab{at}, <16 x i32> poison,
                            <8 x i32> <i32 0, i32 2, i32 4, i32 6, i32 8, i32 10, i32 12, i32 14>
  %odd{at} = shufflevector <16 x i32> %ab{at}, <16 x i32> poison,
                           <8 x i32> <i32 1, i32 3, i32 5, i32 7, i32 9, i32 11, i32 13, i32 15>
  %pairs{at} = add <8 x i32> %even{at}, %odd{at}
  %sums{end} = add <8 x i32> %sums{at}, %pairs{at}"""
_ROW, _POINTER = ctypes.c_int64, ctypes.c_void_p
_SIGNATURE = ctypes.CFUNCTYPE(None, _ROW, _ROW, *[_POINTER] * 4, ctypes.c_float, _POINTER)


@functools.cache
def scan_for(width: int) -> Callable[..., None]:
    """`scan` for a width that is a multiple of 16. It takes at least one row, and runs without the GIL."""
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    ahead = range(_AHEAD_BYTES, _AHEAD_BYTES + width, _LINE_BYTES)
    source = _SOURCE.format(
        width=width,
        prefetches="".join(_PREFETCH.format(at=at) for at in ahead),
        steps="".join(_STEP.format(at=at, end=at + 16) for at in range(0, width, 16)),
    )
    machine = binding.Target.from_triple(binding.get_process_triple()).create_target_machine(
        cpu=binding.get_host_cpu_name(), features=binding.get_host_cpu_features().flatten(), jit=True
    )
    engine = binding.create_mcjit_compiler(binding.parse_assembly(source, binding.create_context()), machine)
    engine.finalize_object()
    scan: Any = _SIGNATURE(engine.get_function_address("scan"))
    scan.engine = engine  # which owns the code
    return scan
