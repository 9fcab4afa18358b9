"""The back end for processors with AVX2: numba kernels, which take as little as half of onnxruntime's time.

All processes share one copy of the weights. It is also nearer to DINOv2 in floats, as each token is quantized
on a scale of its own.
"""
